/** `signals serve` as users run it: a process with its background jobs and threads, and never a flush. */
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { type Client, createClient } from "../src/client/client.js";
import { eventually } from "./cluster/servers/daemon.js";
import { runCli, spawnServer } from "./support/cli.js";
import { startWebhook } from "./support/mock-channels.js";
import { startMockJudge, verdict } from "./support/mock-judge.js";
import { postOtlp, signalOf, tempFolder } from "./support/server.js";
import { TOOL_ERROR, type Turn, turns } from "./support/traffic.js";

const cwd = tempFolder();
const RUNAWAY = { rule: `conforms(output, {"pattern": "^(a+)+$"})` };
const HARD = `${"a".repeat(60)}!`;
let server: Awaited<ReturnType<typeof spawnServer>>;
let webhook: Awaited<ReturnType<typeof startWebhook>>;
let judge: Awaited<ReturnType<typeof startMockJudge>>;
let api: Client;

async function start() {
  // Holding all of a large batch at once would not fit in this heap.
  server = await spawnServer([], { cwd, env: { NODE_OPTIONS: "--max-old-space-size=256" } });
  api = createClient({ url: server.url });
}

beforeAll(async () => {
  [webhook, judge] = [await startWebhook(), await startMockJudge()];
  judge.answer = () => verdict(true);
  const channels = { hook: { webhook: { url: webhook.url, secret: webhook.secret } } };
  writeFileSync(
    join(cwd, "signals.yaml"),
    stringify({ quietPeriod: "500ms", channels, owners: { team: ["hook"] }, judge: judge.settings }),
  );
  mkdirSync(join(cwd, "signals"));
  const detectors = {
    "tool-error": { detector: TOOL_ERROR },
    runaway: { detector: RUNAWAY },
    judged: { scope: 'userId == "judged"', detector: { judge: { rubric: "The agent is unhelpful." } } },
  };
  for (const [id, fields] of Object.entries(detectors)) {
    writeFileSync(
      join(cwd, "signals", `${id}.yaml`),
      stringify({ id, name: id, definition: id, owner: "team", ...fields }),
    );
  }
  await start();
});
afterAll(async () => {
  await Promise.all([server.stop(), webhook.close(), judge.close()]);
  rmSync(cwd, { recursive: true });
});

const send = (...list: Omit<Turn, "atMs">[]) =>
  postOtlp(server.url, turns(...list.map((one) => ({ ...one, atMs: Date.now() - 100 }))));
const sessionsOf = async (id: string) => (await api.getSignal({ id })).sessions;
const untilSeen = (count: number) =>
  eventually(`${count} sessions`, async () => (await sessionsOf("tool-error")).seen === count);

test("the doctor passes this setup without paging anyone, and names a channel and a judge that fail", async () => {
  const healthy = await runCli(["doctor"], { cwd });
  expect([healthy.code, healthy.stdout]).toEqual([
    0,
    expect.stringMatching(/Channel hook.*Judge \S+ +It gives a verdict/s),
  ]);
  expect([...webhook.accepted, ...webhook.refused]).toEqual([]);

  const gone = await startWebhook();
  await gone.close();
  const channels = { hook: { webhook: { url: gone.url, secret: gone.secret } } };
  writeFileSync(
    join(cwd, "broken.yaml"),
    stringify({ channels, judge: { ...judge.settings, apiKey: "the-wrong-key" } }),
  );
  const broken = await runCli(["doctor", "--config", "broken.yaml"], { cwd });
  expect([broken.code, broken.stdout]).toEqual([
    1,
    expect.stringMatching(/failed +Channel hook.*firewall.*failed +Judge.*2 checks failed/s),
  ]);
});

test("a rule that runs away delays no export, and a returned failure pages by itself", async () => {
  await api.resolveSignal({ id: "tool-error" });
  await sleep(200);
  await send({ session: "hard", answer: HARD }, { session: "failing", user: "judged", tools: ["timeout"] });
  let exports = 0;
  for (; !webhook.accepted.length; await sleep(500)) await send({ session: `easy-${exports++}` });
  expect(webhook.accepted).toMatchObject([{ title: "Regressed: tool-error" }]);
  expect(exports).toBeGreaterThan(2);
  await untilSeen(exports + 2);
  expect(await sessionsOf("runaway")).toMatchObject({ errors: 1, evaluated: exports + 1 });
  await eventually("the judge", async () => (await sessionsOf("judged")).matched === 1);
  expect(await (await fetch(`${server.url}/metrics`)).text()).toMatch(
    /^signals_stage_seconds_count\{stage="evaluate"\} [1-9]/m,
  );
});

test.runIf(process.platform === "linux")("a preview stops when its client leaves", async () => {
  const ticks = () => Number(readFileSync(`/proc/${server.child.pid}/stat`, "utf8").split(") ")[1]?.split(" ")[11]);
  const slow = { rule: `conforms("${HARD}", {"pattern": "^(a+)+$"})` };
  const body = JSON.stringify({ signal: signalOf({ id: "slow", detector: slow }) });
  const headers = { "content-type": "application/json" };
  const preview = fetch(`${server.url}/api/preview`, {
    method: "POST",
    headers,
    body,
    signal: AbortSignal.timeout(1000),
  });
  await expect(preview).rejects.toMatchObject({ name: "TimeoutError" });
  await sleep(300);
  const before = ticks();
  await sleep(1500);
  expect(ticks() - before).toBeLessThan(50);
});

test("SIGTERM ends it in the middle of a runaway rule, and the next start finishes the work", async () => {
  const { seen } = await sessionsOf("tool-error");
  await send({ session: "cut-short", answer: HARD });
  await sleep(1500);
  expect((await server.stop()).code).toBe(0);
  await start();
  await untilSeen(seen + 1);
  expect(webhook.accepted).toHaveLength(1);
});

test("many large sessions that fall due together fit in a small heap", async () => {
  const { seen } = await sessionsOf("tool-error");
  await api.ignoreSignal({ id: "runaway" });
  for (let index = 0; index < 60; index++) {
    await send({ session: `large-${index}`, question: `It is a long story, part ${index}. `.repeat(50_000) });
  }
  await untilSeen(seen + 60);
  expect((await sessionsOf("tool-error")).errors).toBe(0);
});
