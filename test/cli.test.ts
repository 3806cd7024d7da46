import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { routes } from "../src/schemas/api/index.js";
import { runCli, spawnServer } from "./support/cli.js";
import { postOtlp, tempFolder } from "./support/server.js";
import { turns } from "./support/traffic.js";

const SIGNAL = `id: tool-error
name: A tool call fails
definition: A tool answers with an error.
detector:
  rule: toolCalls.filter(t, t.failed)
`;

const cwd = tempFolder();
const write = (name: string, text: string) => writeFileSync(join(cwd, name), text);
let server: Awaited<ReturnType<typeof spawnServer>>;
const signals = (...args: string[]) => runCli(args, { cwd, env: { SIGNALS_URL: server.url, SIGNALS_ACTOR: "Zoë" } });

beforeAll(async () => {
  mkdirSync(join(cwd, "signals"));
  write("signals/tool-error.yaml", SIGNAL);
  server = await spawnServer([], { cwd });
  const atMs = Date.now() - 60_000;
  const hostile = "\u001b[2Jwiped\u009b\r";
  const failing = { session: "bad", atMs, release: `v1${hostile}`, tools: [hostile], answer: hostile };
  await postOtlp(server.url, turns(failing, { session: "good", atMs: atMs + 1000, release: "v2" }));
  await signals("flush");
});
afterAll(async () => {
  await server.stop("SIGKILL");
  rmSync(cwd, { recursive: true, force: true });
});

test.each([
  [["list"], "50% (1 of 2)"],
  [["show", "tool-error"], "2 seen, 2 in scope, 2 evaluated, 1 matched"],
  [["occurrences", "tool-error"], "wiped"],
  [["session", "bad"], "tool failed: lookup"],
  [["compare", "tool-error"], "too early to tell"],
  [["preview", "signals/tool-error.yaml"], "gains 0 and loses 0"],
  [["apply"], "tool-error: unchanged"],
])("%j prints its answer, and no control character from the spans", async (args, text) => {
  const { code, stdout } = await signals(...args);
  expect(stdout).toContain(text);
  expect(stdout.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
  expect(code).toBe(0);
});

test("--json prints the API's reply, and the history names who acted", async () => {
  const { stdout } = await signals("resolve", "tool-error", "--release", "v2", "--below", "5%", "--json");
  const signal = JSON.parse(stdout);
  expect(signal).toMatchObject({ state: "resolved", resolution: { release: "v2", below: 0.05 } });
  expect(signal.history.at(-1)).toMatchObject({ actor: "Zoë", action: "resolved" });
});

describe("a mistake gets exit code 2 and one line", () => {
  async function refusal(...args: string[]) {
    const { code, stderr } = await signals(...args);
    expect([code, stderr.trim().split("\n").length], stderr).toEqual([2, 1]);
    return stderr;
  }

  test("in a signal file", async () => {
    write("misspelt.yaml", SIGNAL.replace("t.failed", "t.faild"));
    expect(await refusal("apply", "misspelt.yaml")).toMatch(/^misspelt\.yaml:5: detector\.rule: .*faild/);
  });

  test("in the settings", async () => {
    write("bad.yaml", "# Settings\nquietPeriod: 2\n");
    expect(await refusal("serve", "--config", "bad.yaml")).toMatch(/^bad\.yaml:2: quietPeriod: expected a duration/);
  });

  test("a second server on the data folder", async () => {
    expect(await refusal("serve", "--port", "0")).toContain("Another server is using the data folder");
  });

  test("a port in use", async () => {
    const { port } = new URL(server.url);
    expect(await refusal("serve", "--port", port, "--data", "other")).toContain(`Port ${port} is in use`);
  });

  test("an unknown signal, or a bad flag value", async () => {
    expect(await refusal("show", "nothing")).toContain('There is no signal "nothing"');
    expect(await refusal("list", "--since", "lately")).toContain("since: expected an age");
  });

  test("a channel that the server lacks leaves every file unapplied", async () => {
    write("fine.yaml", SIGNAL.replace("tool-error", "fine"));
    write("lost.yaml", `${SIGNAL}alert: { notify: [nobody] }\n`);
    expect(await refusal("apply", "fine.yaml", "lost.yaml")).toContain('no channel "nobody"');
    expect((await signals("list")).stdout).not.toContain("fine");
  });

  test("no server to reach", async () => {
    const other = await spawnServer(["--data", "other"], { cwd });
    expect((await other.stop()).code).toBe(0);
    expect(await refusal("list", "--url", other.url)).toContain(`No Signals server answers at ${other.url}`);
  });
});

test.each(Object.entries(routes))("the route %s is served, and refuses a broken body", async (_, { method, path }) => {
  const body = method === "GET" ? undefined : "{";
  const headers = { "content-type": "application/json" };
  const response = await fetch(server.url + path.replace(/:\w+/g, "nothing"), { method, headers, body });
  expect(await response.text()).not.toContain("There is no route");
  expect(body ? [400] : [200, 400, 404]).toContain(response.status);
});
