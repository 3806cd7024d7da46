/**
 * Runs the commands of the README and the guides in a shell, against the demo's data.
 *
 * A block of YAML whose first line names a file in `signals/` is saved there first. A word in capitals, such as SESSION,
 * stands for a real value. A command must exit with 0, unless its comment says "exits with 1".
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { playStory } from "../../src/demo/play.js";
import { SEED } from "../../src/demo/story.js";
import { Traffic } from "../../src/demo/traffic.js";
import { Config } from "../../src/schemas/config/index.js";
import { DAY_MS, iso } from "../../src/schemas/time.js";
import { createProject, type Project } from "../regression/project.js";
import { CLI } from "../support/cli.js";
import { startSlack } from "../support/mock-channels.js";
import { startMockJudge } from "../support/mock-judge.js";
import { startTestServer, type TestServer, tempFolder } from "../support/server.js";
import { blocksOf, PAGES, ROOT } from "./pages.js";

/** Commands that cannot run here, and where each runs instead. */
const ELSEWHERE: [RegExp, string][] = [
  [/^npm (ci|install|run)|^npx (vite |vitest run test)/, ".ci/run and bench/install.sh"],
  [/^npx tsx bench\//, "the benchmarks, which take minutes"],
  [/^(npx )?signals (serve|demo)\b/, "test/start"],
  [/^signals calibrate \S+$/, "test/calibration.test.ts, since it needs a terminal"],
  [/^signals dead-letters/, "test/cluster"],
  [/^(oauth2-proxy|export OAUTH2)/, "test/proxy"],
];
/** These are about engines, containers and benchmarks. Each says itself what has been run. */
const NOT_GUIDES = /operations|permissions|benchmarks|alert-quality|architecture/;
/** These change what the other pages count on. */
const LAST = /README|lifecycle|api|privacy/;

const dataDir = tempFolder();
let server: TestServer;
const stops: (() => unknown)[] = [];

beforeAll(async () => {
  const [slack, judge] = [await startSlack(), await startMockJudge()];
  stops.push(slack.close, judge.close);
  const attributes = { cohorts: ["customer.plan"] };
  const options = { config: Config.parse({ attributes }), dataDir, port: 0, grpcPort: null };
  const traffic = new Traffic({ endMs: Date.now(), seed: SEED });
  await playStory({ traffic, server: options, onProgress() {}, signal: new AbortController().signal });
  const channels = { team: { slack: { url: slack.url } }, fixer: { dispatch: { command: ["cat"] } } };
  const config = { attributes, channels, judge: judge.settings };
  server = await startTestServer({ dataDir, config, jobs: true });
}, 400_000);

afterAll(async () => {
  await server?.close();
  for (const stop of stops) await stop();
  rmSync(dataDir, { recursive: true });
});

function createFolder(): Project {
  const history = Array.from({ length: 500 }, (_, hour) => `${iso(Date.UTC(2026, 0, 1, hour))},400,${hour % 7}\n`);
  const project = createProject({
    "bin/signals": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
    "bin/npx": '#!/bin/sh\nexec "$@"\n',
    "bin/vitest": `#!/bin/sh\nexec "${process.execPath}" "${ROOT}/node_modules/vitest/vitest.mjs" "$@"\n`,
    "bin/claude": "#!/bin/sh\ngrep -q false-refund\n",
    "history.csv": `time,evaluated,matched\n${history.join("")}`,
    "examples/support-agent/one.test.js": 'import { it } from "vitest"; it("passes", () => {});',
  });
  for (const name of ["signals", "npx", "vitest", "claude"]) chmodSync(project.path(`bin/${name}`), 0o755);
  for (const name of ["chats.jsonl", "support-agent"])
    cpSync(join(ROOT, "examples", name), project.path(`examples/${name}`), { recursive: true });
  cpSync(project.path("examples/support-agent/signals"), project.path("signals"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules/@opentelemetry"), project.path("node_modules/@opentelemetry"));
  return project;
}

async function filledIn(command: string, project: Project): Promise<string> {
  const newest = async () => (await server.api.listSessions({ signal: "false-refund" })).sessions[0]!;
  const values: Record<string, () => Promise<string> | string> = {
    SESSION: async () => (await newest()).id,
    USER: async () => (await newest()).userId,
    GROUP: async () => (await server.api.discover({ all: true })).groups[0]!.id,
    SIGNATURE: () => JSON.parse(project.read("examples/support-agent/queue.json")).groups[0].signature,
    DATE: () => iso(Date.now() + DAY_MS).slice(0, 10),
  };
  let filled = command
    .replaceAll("http://127.0.0.1:4318", server.url)
    .replace(/^curl /, "curl --fail-with-body --silent ");
  for (const [word, find] of Object.entries(values)) {
    const place = new RegExp(`(?<=[ /])${word}\\b`);
    if (place.test(filled)) filled = filled.replace(place, await find());
  }
  return filled;
}

const guides = PAGES.filter(
  (page) => !NOT_GUIDES.test(page) && blocksOf(page).some(({ language }) => language === "sh"),
);

test.each(guides.toSorted((a, b) => Number(LAST.test(a)) - Number(LAST.test(b))))("%s", async (page) => {
  const project = createFolder();
  const env = {
    ...process.env,
    PATH: `${project.path("bin")}:${process.env.PATH}`,
    SIGNALS_URL: server.url,
    OTEL_EXPORTER_OTLP_ENDPOINT: server.url,
  };
  let cwd = project.folder;
  for (const { language, text } of blocksOf(page)) {
    const file = /^# (signals\/\S+)/.exec(text)?.[1];
    if (file) project.write(file, text);
    const lines = language === "sh" ? text.replaceAll("\\\n", "").split("\n").filter(Boolean) : [];
    for (const line of lines.filter((one) => !ELSEWHERE.some(([pattern]) => pattern.test(one)))) {
      const folder = /^cd (\S+)$/.exec(line)?.[1];
      if (folder) cwd = project.path(folder);
      if (folder && existsSync(cwd)) continue;
      const child = spawn("bash", ["-c", `exec 2>&1; ${await filledIn(line, project)}`], {
        cwd,
        env,
        stdio: ["ignore", "pipe", "ignore"],
      });
      const [printed, [code]] = await Promise.all([child.stdout.toArray(), once(child, "exit")]);
      expect
        .soft(code, `${line}\n${printed.join("").slice(-600)}`)
        .toBe(Number(/exits with (\d)/.exec(line)?.[1] ?? 0));
    }
  }
});
