import { afterAll, afterEach, expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../src/schemas/time.js";
import { listDeliveryFailures, oldestUndeliveredMs } from "../../src/signal-store/pages/deliveries.js";
import { announce } from "../../src/signal-store/pages/incidents.js";
import { getSignal } from "../../src/signal-store/signals/signals.js";
import { startPagerDuty, startSlack, startWebhook } from "../support/mock-channels.js";
import { signalOf, startTestServer } from "../support/server.js";
import { TOOL_ERROR } from "../support/traffic.js";
import { storeVerdicts } from "../support/verdicts.js";

const [slack, pagerduty, webhook] = await Promise.all([startSlack(), startPagerDuty(), startWebhook()]);
const mocks = [slack, pagerduty, webhook];
let nowMs = Date.UTC(2026, 0, 7, 12);
const { api, context, close } = await startTestServer({
  now: () => nowMs,
  config: {
    publicUrl: "https://signals.example.com",
    channels: {
      team: { slack: { url: slack.url } },
      oncall: { pagerduty: { url: pagerduty.url, routingKey: pagerduty.routingKey } },
      hook: { webhook: { url: webhook.url, secret: webhook.secret } },
    },
    owners: { ana: ["team", "oncall", "hook"], default: ["hook"] },
  },
});
context.log.level = "silent";

let made = 0;
let created: string[] = [];

afterEach(async () => {
  for (const id of created) await api.ignoreSignal({ id });
  created = [];
  await wait(10 * MINUTE_MS);
  expect(mocks.flatMap((mock) => mock.refused)).toEqual([]);
  expect(pagerduty.alerts.filter((alert) => alert.open)).toEqual([]);
  for (const list of [pagerduty.alerts, ...mocks.map((mock) => mock.accepted)]) list.length = 0;
});
afterAll(() => Promise.all([close(), ...mocks.map((mock) => mock.close())]));

async function create(fields = {}) {
  const id = `signal-${++made}`;
  const alert = { above: 0.25, for: "0s", keepFiringFor: "0s" };
  await api.applySignal(signalOf({ id, detector: TOOL_ERROR, owner: "ana", alert, ...fields }));
  created.push(id);
  return id;
}

async function wait(ms: number) {
  nowMs += ms;
  await api.flush();
}

async function traffic(id: string, rate: number, sessions: number, release = "v1") {
  const stretch = { fromMs: nowMs, toMs: nowMs + 10 * MINUTE_MS, perHour: sessions * 6, rate, release };
  nowMs = stretch.toMs;
  await storeVerdicts(context, id, [stretch]);
  await api.flush();
}
const fire = (id: string) => traffic(id, 1, 40);
const recover = (id: string) => traffic(id, 0, 200);
const deliveries = async (signal: string) => (await api.listPages({ signal })).pages.map((page) => page.deliveries);
const actions = () => pagerduty.accepted.map((event) => event.event_action);

test("every channel gets all that a page states, and then its end", async () => {
  const id = await create({ severity: "critical", definition: "A tool fails." });
  await fire(id);
  for (const { accepted } of mocks) {
    expect(accepted).toHaveLength(1);
    const text = JSON.stringify(accepted);
    for (const part of ["A tool fails.", "ana", "critical", "100% (40 of 40)", "no baseline yet", "version 1"]) {
      expect(text).toContain(part);
    }
    expect(text).toContain(`https://signals.example.com/signals/${id}`);
    expect(new Set(text.match(/example\.com\/sessions\/[\w-]+/g)).size).toBe(3);
  }
  expect(String(webhook.accepted[0]!.text).match(/40 of 40|baseline|95% interval/gi)).toHaveLength(3);
  await recover(id);
  expect(actions()).toEqual(["trigger", "resolve"]);
  expect(webhook.accepted.map((page) => page.type)).toEqual(["escalated", "recovered"]);
  expect(slack.accepted[1]!.text).toContain("Recovered");
});

test("resolving one signal leaves the alert of another open", async () => {
  const [a, b] = [await create(), await create()];
  await fire(a);
  await fire(b);
  await api.resolveSignal({ id: a });
  await api.flush();
  expect(pagerduty.alerts.map((alert) => alert.open)).toEqual([false, true]);
});

test.each(["&", "😀", "<!channel> <https://example.com|click>"])(
  "long text of %s is cut and stays text",
  async (piece) => {
    const long = (length: number) => piece.repeat(Math.floor(length / piece.length));
    const id = await create({ name: long(300), definition: long(10_000) });
    await fire(id);
    await api.resolveSignal({ id, note: long(2000) });
    await api.flush();
    expect(mocks.map((mock) => mock.accepted.length)).toEqual([2, 2, 2]);
    expect(JSON.stringify(slack.accepted)).not.toMatch(/<!|<https:\/\/example|&(?!amp;|lt;|gt;)/);
  },
);

test("a reason past PagerDuty's limit on a summary is cut", async () => {
  const id = await create();
  await api.resolveSignal({ id });
  await context.store.transaction(async (tx) =>
    announce(tx, await getSignal(tx, id), { type: "regressed", reason: "x".repeat(5000), actor: "test", nowMs }),
  );
  await api.flush();
  expect(pagerduty.accepted[0]!.payload!.summary).toHaveLength(1024);
});

test("an outage is retried, holds up no other channel, and never lets a resolve overtake its trigger", async () => {
  const id = await create();
  pagerduty.script.push({ status: 500 }, "drop", { status: 429 });
  await fire(id);
  expect(await oldestUndeliveredMs(context.store.db, nowMs)).toBe(nowMs);
  await recover(id);
  expect([actions(), slack.accepted.length]).toEqual([[], 2]);
  await wait(MINUTE_MS);
  await wait(MINUTE_MS);
  expect(actions()).toEqual(["trigger", "resolve"]);
  expect((await deliveries(id))[1]).toContainEqual(expect.objectContaining({ state: "delivered", attempts: 4 }));
});

test("Retry-After is honoured", async () => {
  slack.script.push({ status: 429, headers: { "retry-after": "120" } });
  await fire(await create());
  await wait(119 * SECOND_MS);
  expect(slack.accepted).toHaveLength(0);
  await wait(SECOND_MS);
  expect(slack.accepted).toHaveLength(1);
});

test.each([404, 302])("a %i is final and on record, without the secret address", async (status) => {
  const id = await create();
  const sinceMs = nowMs;
  slack.script.push({ status, body: `no_service at ${slack.url}`, headers: { location: slack.url } });
  await fire(id);
  await wait(HOUR_MS);
  expect(slack.accepted).toHaveLength(0);
  const failures = await listDeliveryFailures(context.store.db, sinceMs);
  expect(failures).toMatchObject([{ signalId: id, channel: "team", attempts: 1, permanent: true }]);
  expect(failures[0]!.error).toContain(`${status} no_service`);
  expect(failures[0]!.error).not.toContain("slack-secret-token");
});

test("a mute holds a page back until it ends", async () => {
  const id = await create();
  await api.muteSignal({ id, for: "2h" });
  await fire(id);
  expect((await deliveries(id))[0]!.map((delivery) => delivery.state)).toEqual(["held", "held", "held"]);
  expect(actions()).toEqual([]);
  await wait(2 * HOUR_MS);
  expect(actions()).toEqual(["trigger"]);
});

test("trouble that begins and ends in a mute reaches nobody, but the end of earlier trouble does", async () => {
  const [earlier, within] = [await create(), await create()];
  await fire(earlier);
  for (const id of created) await api.muteSignal({ id, for: "2h" });
  await fire(within);
  await recover(earlier);
  await recover(within);
  await wait(3 * HOUR_MS);
  expect(actions()).toEqual(["trigger", "resolve"]);
  expect(await deliveries(within)).toMatchObject([[], [{ state: "dropped" }, {}, {}]]);
});

test("a return within the cooldown pages when the cooldown is over", async () => {
  const id = await create();
  await fire(id);
  await recover(id);
  await traffic(id, 1, 200);
  expect(actions()).toEqual(["trigger", "resolve"]);
  await wait(50 * MINUTE_MS);
  expect(actions()).toEqual(["trigger", "resolve", "trigger"]);
});

test("the end goes to those who were paged, though the owner has changed", async () => {
  const id = await create();
  await fire(id);
  await api.assignSignal({ id, owner: "constructor" });
  await recover(id);
  expect(actions()).toEqual(["trigger", "resolve"]);
  expect((await api.getAlert({ id })).channels).toEqual(["hook"]);
});

test("when all traffic stops, a channel hears of it once, whichever signal is muted or ignored", async () => {
  const ids = [await create(), await create({ owner: "" }), await create(), await create()];
  await api.muteSignal({ id: ids[0]!, for: "7d" });
  const stretch = { fromMs: nowMs, toMs: nowMs + 2 * DAY_MS, perHour: 30, rate: 0 };
  nowMs = stretch.toMs;
  for (const id of ids) await storeVerdicts(context, id, [stretch]);
  await wait(2 * HOUR_MS);
  expect(mocks.map((mock) => mock.accepted.length)).toEqual([1, 1, 1]);
  await api.ignoreSignal({ id: ids.pop()! });
  await wait(MINUTE_MS);
  expect(actions()).toEqual(["trigger"]);
  for (const id of ids) await recover(id);
  expect(webhook.accepted.map((page) => page.title)).toEqual(["Blind: all signals", "Seeing again: all signals"]);
});

test("a test page reports on each channel, and leaves no alert open", async () => {
  slack.script.push({ status: 410, body: "channel_is_archived" });
  expect((await api.testChannels()).results).toMatchObject([
    { channel: "team", kind: "slack", ok: false, error: expect.stringContaining("410 channel_is_archived") },
    { channel: "oncall", ok: true },
    { channel: "hook", ok: true },
  ]);
  expect(actions()).toEqual(["trigger", "resolve"]);
  await expect(api.testChannels({ channels: ["tema"] })).rejects.toThrow("It has: team, oncall, hook");
});
