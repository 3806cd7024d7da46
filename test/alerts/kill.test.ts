import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test, vi } from "vitest";
import { createClient } from "../../src/client/client.js";
import { Random } from "../../src/demo/random.js";
import { MINUTE_MS } from "../../src/schemas/time.js";
import { runCli, spawnServer } from "../support/cli.js";
import { startPagerDuty, startSlack } from "../support/mock-channels.js";
import { postOtlp, signalOf, tempFolder } from "../support/server.js";
import { TOOL_ERROR, turns } from "../support/traffic.js";

const folder = tempFolder();
const [pagerduty, slack] = await Promise.all([startPagerDuty(), startSlack()]);
const channels = {
  oncall: { pagerduty: { url: pagerduty.url, routingKey: pagerduty.routingKey } },
  team: { slack: { url: slack.url } },
};
writeFileSync(join(folder, "signals.yaml"), JSON.stringify({ channels, owners: { default: ["oncall"] } }));
const ids = Array.from({ length: 12 }, (_, index) => `signal-${index}`);
let server: Awaited<ReturnType<typeof spawnServer>>;

async function start() {
  server = await spawnServer([], { cwd: folder });
  return createClient({ url: server.url });
}

afterAll(async () => {
  await Promise.all([server.stop("SIGKILL"), pagerduty.close(), slack.close()]);
  rmSync(folder, { recursive: true, force: true });
});

test("kill -9 while deciding, paging and delivering loses no page, and opens none twice", async () => {
  const random = new Random(2);
  let api = await start();
  for (const id of ids) await api.applySignal(signalOf({ id, detector: TOOL_ERROR, alert: { above: 0.5 } }));
  const startMs = Date.now() - 40 * MINUTE_MS;
  const sessions = Array.from({ length: 80 }, (_, index) => ({
    session: `s${index}`,
    atMs: startMs + (index * MINUTE_MS) / 2,
    tools: ["timeout"],
  }));
  await postOtlp(server.url, turns(...sessions));
  // Each kill waits for a sign of progress, so that it falls inside the work however slow the machine is.
  const stages = [
    async () => (await api.getSignal({ id: ids[0]! })).firing,
    async () => (await api.listPages()).pages.length > 0,
    async () => pagerduty.accepted.length > 0,
    async () => pagerduty.accepted.length > ids.length / 2,
  ];
  for (const hasBegun of stages) {
    const flush = api.flush().catch(() => undefined);
    await vi.waitUntil(hasBegun, { timeout: 120_000, interval: 2 });
    await sleep(random.between(0, 10));
    await server.stop("SIGKILL");
    await flush;
    api = await start();
  }
  await api.flush();
  const { pages } = await api.listPages({ limit: 100 });
  expect(pages.map((page) => page.signal.id).sort()).toEqual(ids.toSorted());
  for (const page of pages) expect(page).toMatchObject({ type: "escalated", deliveries: [{ state: "delivered" }] });
  expect(pagerduty.alerts.map((alert) => alert.dedupKey).sort()).toEqual(pages.map((page) => page.dedupKey).sort());
}, 400_000);

test("the commands show the pages, the backtest and a broken channel, and accept a baseline", async () => {
  const run = (...args: string[]) => runCli([...args, "--url", server.url]);
  slack.script.push({ status: 404, body: "no_service" });
  const [pages, backtest, notify] = await Promise.all([
    run("pages", "signal-0"),
    run("backtest", "signal-0", "--above", "90%", "--for", "0s"),
    run("notify", "--test"),
  ]);
  expect(pages.stdout).toMatch(/Escalating: signal-0\n.*above the ceiling of 50%.*oncall: delivered/s);
  expect(backtest.stdout).toMatch(/above 90%.*would have fired 1 time.*Too little data/s);
  expect(notify).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/delivered\nteam .*failed: .*404 no_service/),
  });
  expect((await run("accept-baseline", "signal-0")).stdout).toMatch(/^signal-0 {2}quiet/);
});
