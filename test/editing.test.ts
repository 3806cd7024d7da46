/** Signals that both files and the screen write. The tests run in order, on one folder and one server. */
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { compileSignal } from "../src/detectors/compile.js";
import { MINUTE_MS } from "../src/schemas/time.js";
import { applyAtStart } from "../src/server/apply.js";
import { loadBuiltIns } from "../src/signal-files/built-ins.js";
import { loadSignalFiles } from "../src/signal-files/read.js";
import { runCli } from "./support/cli.js";
import { signalOf, startTestServer, type TestServer, tempFolder } from "./support/server.js";
import { turns } from "./support/traffic.js";

const folder = tempFolder();
const fileOf = (id: string) => join(folder, "signals", `${id}.yaml`);
const textOf = (id: string) =>
  `# Ask Ada first.\nid: ${id}\nname: A tool fails\ndefinition: It fails.\ntags: [Shop]\n` +
  "links: [https://example.com/runbook]\ndetector:\n  rule: toolCalls.filter(t, t.failed)\n";

let server: TestServer;
const signals = (...args: string[]) => runCli(args, { cwd: folder, env: { SIGNALS_URL: server.url } });
const start = async () =>
  applyAtStart(
    server.context,
    (await loadSignalFiles([join(folder, "signals")])).map(({ definition }) => definition),
  );

beforeAll(async () => {
  server = await startTestServer({ jobs: true });
  const atMs = Date.now() - MINUTE_MS;
  await server.send(turns(...[0, 1, 2].map((n) => ({ session: `s${n}`, atMs, tools: [n ? "broken" : null] }))));
  await server.api.flush();
  mkdirSync(join(folder, "signals"));
});
afterAll(async () => {
  await server?.close();
  rmSync(folder, { recursive: true });
});

test("apply backfills a new rule unless told not to, and only offers that for a judge", async () => {
  writeFileSync(fileOf("later"), textOf("later"));
  await signals("apply", "--no-backfill");
  writeFileSync(fileOf("broken"), `\ufeff${textOf("broken").replaceAll("\n", "\r\n")}`);
  await signals("apply");
  expect(await server.api.getSignal({ id: "later" })).toMatchObject({ sessions: { seen: 0 } });
  expect(await server.api.getSignal({ id: "broken" })).toMatchObject({
    sessions: { evaluated: 3, matched: 2 },
    tags: ["shop"],
    links: [{ url: "https://example.com/runbook" }],
  });
  const yaml = "id: rude\nname: Rude\ndefinition: Rude.\ndetector: { judge: { rubric: Is it rude? } }";
  expect(await server.api.saveSignalFile({ yaml })).toMatchObject({ change: "created", backfill: "offered" });
});

test("/metrics has each signal's counts", async () => {
  expect((await (await fetch(`${server.url}/metrics`)).text()).split("\n")).toEqual(
    expect.arrayContaining([
      'signals_signal_matched{signal="broken",window="1h"} 2',
      'signals_signal_evaluated{signal="broken",window="24h"} 3',
      'signals_signal_evaluated{signal="later",window="24h"} 0',
      'signals_signal_state{signal="broken",state="new"} 1',
    ]),
  );
});

test("neither apply nor a start undoes an edit, and pull keeps it with the file's comments", async () => {
  const { yaml, revision } = await server.api.getSignalFile({ id: "broken" });
  const edit = (name: string) =>
    server.api.saveSignalFile({ yaml: yaml.replace("A tool fails", name), editing: "broken", basedOn: revision });
  expect([(await edit("Edited")).change, (await edit("Too late")).change]).toEqual(["updated", "conflict"]);

  const refused = await signals("apply");
  expect(refused).toMatchObject({ code: 1 });
  expect(refused.stdout).toMatch(/on screen, by tester.*-name: Edited.*\+name: A tool fails.*signals pull broken/s);
  await start();
  expect((await server.api.getSignal({ id: "broken" })).name).toBe("Edited");

  await signals("pull", "broken");
  const pulled = readFileSync(fileOf("broken"), "utf8");
  expect(pulled).not.toMatch(/[^\r]\n/);
  expect(pulled).toMatch(/# Ask Ada first\.\r\n.*name: Edited\r\n/s);
  writeFileSync(fileOf("broken"), pulled.replace("It fails.", "It really fails."));
  expect(await signals("apply")).toMatchObject({ code: 0 });
  expect(await server.api.getSignal({ id: "broken" })).toMatchObject({
    name: "Edited",
    definition: "It really fails.",
  });
});

test("pull keeps a change that has not been applied unless its signal is named, and shows what it replaces", async () => {
  writeFileSync(fileOf("later"), textOf("later").replace("It fails.", "Work in hand."));
  expect((await signals("pull")).stdout).toContain("later.yaml: kept");
  expect(readFileSync(fileOf("later"), "utf8")).toContain("Work in hand.");
  expect((await signals("pull", "later")).stdout).toMatch(/-definition: Work in hand.*\+definition: It fails/s);
  expect(readFileSync(fileOf("later"), "utf8")).not.toContain("Work in hand.");
});

test("a rename keeps verdicts, labels, cases and links, and the old id leads on", async () => {
  await server.api.labelSession({ id: "broken", session: "s1", match: true });
  await server.api.promoteCases({ id: "broken", session: "s1" });
  const line = (id: string) =>
    `{"input":{"signal":"broken","order":12345678901234567891},"source":{"signal":"${id}"}}\n`;
  mkdirSync(join(folder, "datasets"));
  writeFileSync(join(folder, "datasets/broken.jsonl"), line("broken"));
  await signals("rename", "broken", "failing");
  expect(readFileSync(join(folder, "datasets/failing.jsonl"), "utf8")).toBe(line("failing"));
  expect([existsSync(fileOf("broken")), existsSync(fileOf("failing"))]).toEqual([false, true]);
  expect(await server.api.getSignal({ id: "broken" })).toMatchObject({
    id: "failing",
    sessions: { evaluated: 3, matched: 2 },
    alignment: { labels: 1 },
    links: [{ url: "https://example.com/runbook" }],
  });
  expect((await server.api.listCases({ id: "failing" })).cases).toMatchObject([{ source: { signal: "failing" } }]);
});

test("prune ignores a signal whose file is gone, but not one that never had a file", async () => {
  rmSync(fileOf("later"));
  expect(JSON.parse((await signals("apply", "--prune", "--json")).stdout).pruned).toEqual(["later"]);
  expect((await server.api.getSignal({ id: "later" })).state).toBe("ignored");
  expect((await server.api.applySignal(signalOf({ id: "later" }))).warnings.join()).toContain("signals reopen later");
});

test("a delete that loses people's work needs a yes, outlasts a start, and leaves nothing to the id", async () => {
  expect((await signals("delete", "failing")).code).not.toBe(0);
  await signals("delete", "failing", "--yes");
  await start();
  await expect(server.api.getSignal({ id: "failing" })).rejects.toThrow("no signal");
  await server.api.saveSignalFile({ yaml: textOf("failing"), backfill: false });
  expect((await server.api.getSignal({ id: "failing" })).sessions.seen).toBe(0);
  expect((await server.api.listLabels({ id: "failing" })).labels).toEqual([]);
});

test("every built-in signal has examples of both answers, and each rule gets its own right", async () => {
  const builtIns = await loadBuiltIns();
  expect(builtIns.length).toBeGreaterThanOrEqual(15);
  for (const { definition } of builtIns) {
    const { id, examples, detector } = definition;
    if (detector?.metric) continue;
    const answers = examples.map(({ match }) => match);
    expect(new Set(answers).size, id).toBe(2);
    const { evaluate } = await compileSignal(definition);
    if (!detector?.judge)
      expect(
        examples.map(({ session }) => evaluate(session).status === "match"),
        id,
      ).toEqual(answers);
  }
  expect((await signals("add", "Refusal", "jailbrake")).stderr).toContain("Did you mean jailbreak?");
  await signals("add", "Refusal");
  expect(await signals("test", fileOf("refusal"))).toMatchObject({ code: 0 });
});
