/** Users who repeat, cohorts, canaries, staging and metrics, from stored verdicts to the page. */
import { afterAll, afterEach, expect, test } from "vitest";
import { DAY_MS as DAY, HOUR_MS as HOUR, MINUTE_MS as MINUTE } from "../../src/schemas/time.js";
import { recordDeployments } from "../../src/signal-store/releases/deployments.js";
import { rebuildRollups } from "../../src/warehouse/rollups/rebuild.js";
import { startPagerDuty, startSlack } from "../support/mock-channels.js";
import { signalOf, startTestServer } from "../support/server.js";
import { TOOL_ERROR, turns } from "../support/traffic.js";
import { type Stretch, storeVerdicts } from "../support/verdicts.js";

const [slack, pagerduty] = await Promise.all([startSlack(), startPagerDuty()]);
let nowMs = Date.UTC(2026, 0, 7, 12);
const { api, context, send, close } = await startTestServer({
  now: () => nowMs,
  config: {
    attributes: { cohorts: ["plan"] },
    channels: {
      team: { slack: { url: slack.url } },
      oncall: { pagerduty: { url: pagerduty.url, routingKey: pagerduty.routingKey } },
    },
    owners: { ana: ["team", "oncall"] },
  },
});

let made = 0;
let created: string[] = [];
afterEach(async () => {
  for (const id of created) await api.ignoreSignal({ id });
  created = [];
  // The next test's history must not take in this one's sessions.
  nowMs += 60 * DAY;
  expect([...slack.refused, ...pagerduty.refused]).toEqual([]);
});
afterAll(() => Promise.all([close(), slack.close(), pagerduty.close()]));

async function create(fields = {}) {
  const id = `signal-${++made}`;
  await api.applySignal(signalOf({ id, name: id, detector: TOOL_ERROR, ...fields }));
  created.push(id);
  return id;
}

type Part = Partial<Stretch>;
const SHOP = { environment: "production", service: "shop", release: "v1", perHour: 120, rate: 0.02 };

/** Moves the clock on, with these parts of the traffic side by side. */
async function pass(id: string, lengthMs: number, ...parts: Part[]) {
  const stretches = parts.map((part) => ({ ...SHOP, fromMs: nowMs, toMs: nowMs + lengthMs, ...part }));
  nowMs += lengthMs;
  await storeVerdicts(context, id, stretches);
  for (const { service, environment, release, fromMs } of stretches) {
    const seen = { service, environment, release, firstSeenMs: fromMs, lastSeenMs: nowMs };
    await context.store.transaction((tx) => recordDeployments(tx, [seen]));
  }
}

async function pagesOf(signal: string) {
  await api.flush();
  return (await api.listPages({ signal })).pages.reverse();
}

const everyone = (index: number) => `user-${index % 500}`;

test("a stuck user does not page, and a rise pages with its users", async () => {
  const id = await create();
  await pass(id, 3 * DAY, { perHour: 40, user: everyone });
  await pass(id, 2 * HOUR, { user: everyone }, { perHour: 20, rate: 1, user: "stuck" });
  expect(await pagesOf(id)).toEqual([]);
  await pass(id, 3 * HOUR, { user: everyone });
  await pass(id, HOUR, { rate: 0.25, user: everyone });
  const [page] = await pagesOf(id);
  expect(page).toMatchObject({ evidence: { evaluated: 120, matched: 30 }, users: { affected: 30, mostOfOne: 1 } });
  expect(page!.text).toContain("Users: 30 users\nEnvironment: production\nService: shop");
});

test("one id for a whole service hides no outage, though it never failed before", async () => {
  const id = await create();
  const bot = { service: "bot", user: "anonymous" };
  await pass(id, 3 * DAY, { perHour: 40, user: everyone }, { ...bot, perHour: 6, rate: 0 });
  await pass(id, HOUR, { user: everyone }, { ...bot, perHour: 24, rate: 1 });
  expect(await pagesOf(id)).toMatchObject([{ services: { 0: "bot" } }]);
});

test("a surge of a cohort at its usual rate is explained, and a rise within it pages", async () => {
  const id = await create();
  const [paid, trial] = [{ cohorts: { plan: "paid" } }, { cohorts: { plan: "trial" }, rate: 0.2 }];
  await pass(id, 8 * DAY, { ...paid, perHour: 40 }, { ...trial, perHour: 2 });
  await rebuildRollups(context.warehouse);
  await pass(id, 4 * HOUR, paid, trial);
  expect(await pagesOf(id)).toEqual([]);
  const { mixShifts } = await api.getAlert({ id });
  expect(mixShifts).toMatchObject([
    { slice: { by: "plan", key: "trial", rate: { value: 0.2 }, usualShare: expect.closeTo(2 / 42, 3) } },
  ]);
  await pass(id, 2 * HOUR, { ...paid, perHour: 1200 }, { ...trial, perHour: 24, rate: 0.9 });
  expect(await pagesOf(id)).toMatchObject([{ concentration: { by: "plan", key: "trial" } }]);
});

test("a small canary pages by its name, with figures that add up and sessions of its own", async () => {
  const id = await create();
  await pass(id, 3 * DAY, { perHour: 60 });
  await pass(id, 3 * HOUR, { perHour: 1200 }, { release: "v2", perHour: 36, rate: 0.2 });
  const [page] = await pagesOf(id);
  const { evidence, concentration, sessions, reason } = page!;
  expect(page).toMatchObject({ slice: { by: "release", key: "v2", service: "shop" }, releases: ["v2"] });
  expect(reason).toContain("The rate on release v2 of shop is");
  expect(concentration!.evaluated + concentration!.rest.evaluated).toBe(evidence!.evaluated);
  expect(concentration!.matched + concentration!.rest.matched).toBe(evidence!.matched);
  const { occurrences } = await api.listOccurrences({ id, limit: 1000 });
  expect(sessions.map((one) => occurrences.find(({ sessionId }) => sessionId === one.id)?.release)).toEqual([
    "v2",
    "v2",
    "v2",
  ]);
  expect((await api.listSignals({})).signals[0]!.trouble).toMatchObject({
    reason,
    evidence,
    concentration,
    delivery: "none",
  });
  expect((await api.backtestSignal({ id })).incidents).toMatchObject([
    { slice: { key: "v2" }, openedAt: expect.any(String) },
  ]);
  await pass(id, 2 * HOUR, { perHour: 1200 });
  expect(await pagesOf(id)).toMatchObject([
    {},
    { type: "recovered", environments: ["production"], services: ["shop"] },
  ]);
});

test("staging pages only a signal that names it", async () => {
  const [plain, named] = [await create(), await create({ alert: { environments: ["Staging"] } })];
  const staging = { environment: "staging" };
  for (const id of [plain, named]) {
    if (id === named) nowMs -= 3 * DAY + HOUR;
    await pass(id, 3 * DAY, { perHour: 20 }, { ...staging, perHour: 5 });
    await pass(id, HOUR, {}, { ...staging, perHour: 40, rate: 1 });
  }
  expect(await pagesOf(plain)).toEqual([]);
  expect(await pagesOf(named)).toMatchObject([{ environments: ["staging"], evidence: { evaluated: 40, matched: 40 } }]);
});

test("a creep pages, and an outage during it pages again", async () => {
  const id = await create();
  await pass(id, 21 * DAY, { perHour: 20, rate: 0.1 });
  for (let step = 1; step <= 7; step++) await pass(id, 2 * DAY, { perHour: 20, rate: 0.1 + 0.012 * step });
  expect(await pagesOf(id)).toMatchObject([{ cause: "creep", reason: expect.stringContaining("crept up") }]);
  await pass(id, 2 * HOUR, { rate: 0.9 });
  expect(await pagesOf(id)).toMatchObject([{}, { type: "escalated", cause: "rise" }]);
});

test("a metric pages when it rises by half, with its values, slices and costliest sessions", async () => {
  const id = await create({ detector: { metric: "costUsd" } });
  const cost = (times: number) => (index: number) => times * 0.01 * 1.05 ** ((index * 37) % 101);
  await pass(id, 3 * DAY, { perHour: 101, rate: 0, value: cost(1) });
  expect(await pagesOf(id)).toEqual([]);
  await pass(id, 3 * HOUR, { perHour: 404, rate: 0, value: cost(1.5), release: "v2" });
  const [page] = await pagesOf(id);
  expect(page).toMatchObject({
    metric: { unit: "usd", p50: expect.closeTo(0.172, 2), usual: { p50: expect.closeTo(0.115, 2) } },
  });
  expect(page!.sessions).toHaveLength(3);
  const { metric, rate, slices, metricByRelease } = await api.getSignal({ id });
  expect([rate, Object.keys(metric!)]).toEqual([null, ["mean", "p50", "p95"]]);
  expect(slices.map((slice) => slice.metric!.p50)).toEqual(
    [1, 1.5].map((times) => expect.closeTo(times * 0.01 * 1.05 ** 50, 9)),
  );
  expect(metricByRelease.map(({ release }) => release)).toEqual(["v1", "v2"]);
  expect((await api.listOccurrences({ id, limit: 1 })).occurrences[0]!.summary).toMatch(
    /^\$1\.97, \d+ times the median/,
  );
  expect((await api.backtestSignal({ id })).incidents).toHaveLength(1);
  expect((await api.getDigest({ since: "3h" })).worse).toMatchObject([{ id, now: { metric: { unit: "usd" } } }]);
});

test("signals that fire on the same sessions share a Slack message, and keep their PagerDuty alerts", async () => {
  const fields = { owner: "ana", alert: { above: 0.2, for: "0s" } };
  const ids = [
    await create(fields),
    await create({ ...fields, detector: { rule: 'output.contains("Sorry")' } }),
    await create({ ...fields, detector: { rule: 'output.contains("Grr")' } }),
  ];
  const muted = await create(fields);
  await api.muteSignal({ id: muted });
  const kinds = [{ tools: ["down"], answer: "Sorry" }, { answer: "Grr" }, {}];
  await send(turns(...Array.from({ length: 60 }, (_, n) => ({ session: `s${n}`, atMs: nowMs + n, ...kinds[n % 3] }))));
  nowMs += MINUTE;
  await api.flush();
  expect(slack.accepted.map(({ text }) => String(text).split(". ")[0]).sort()).toEqual([
    `2 signals fired together: ${ids.slice(0, 2).sort().join(", ")}`,
    `Escalating: ${ids[2]} (shop)`,
  ]);
  expect(pagerduty.alerts).toHaveLength(3);
  const { signals } = await api.listSignals({});
  expect([ids[0], muted].map((id) => signals.find((one) => one.id === id)!.trouble!.delivery)).toEqual([
    "delivered",
    "held",
  ]);
  await api.applySignal(signalOf({ id: ids[0], name: "Tools", ...fields, detector: { rule: "false" } }));
  expect((await pagesOf(ids[0]!))[1]).toMatchObject({ type: "recovered", title: "Detector changed: Tools" });
});

test("a rate that leaves out most sessions says so", async () => {
  const id = await create();
  await pass(id, HOUR, { rate: 0.1, status: "error" });
  await pass("another", HOUR, {});
  const { rate, caveats } = await api.getSignal({ id });
  expect([rate!.value, caveats]).toEqual([
    1,
    [
      expect.stringContaining("failed on 90% (108 of 120)"),
      expect.stringContaining("not seen 120 of the window's 240"),
    ],
  ]);
});

test("an incident from a clock that ran ahead does not stop the alert", async () => {
  const id = await create({ alert: { above: 0.2, for: "0s" } });
  const trueMs = nowMs;
  nowMs += 700 * DAY;
  await pass(id, HOUR, { rate: 1 });
  await api.flush();
  nowMs = trueMs;
  await pass(id, HOUR, {});
  await api.flush();
  await pass(id, 2 * HOUR, { rate: 1 });
  expect((await pagesOf(id)).map(({ type }) => type)).toEqual(["escalated", "recovered", "escalated"]);
});
