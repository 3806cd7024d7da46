/** Each area's SQL on PostgreSQL and through ClickHouse's HTTP interface, in one process with every role. */
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { advanceBackfills } from "../../src/detectors/backfill.js";
import { applyRetention } from "../../src/privacy/retention.js";
import { DAY_MS, HOUR_MS } from "../../src/schemas/time.js";
import { startMockJudge } from "../support/mock-judge.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR, turns } from "../support/traffic.js";
import { clusterConfig } from "./cluster.js";
import { freePort } from "./servers/daemon.js";

const judge = await startMockJudge();
const config = await clusterConfig(inject("servers"));
let server: TestServer;
let api: TestServer["api"];

/** Every third session is rude, and every other one has a failed tool call. */
const traffic = turns(
  ...Array.from({ length: 30 }, (_, n) => ({
    session: `s${n}`,
    user: `u${n % 10}`,
    release: `v${n % 2}`,
    atMs: Date.now() - HOUR_MS + n * 1000,
    question: `Where is order ${n}?`,
    answer: n % 3 ? "Gladly" : "RUDE",
    tools: [n % 2 ? null : "timeout"],
  })),
);
const sessionsOf = async (id: string) => (await api.getSignal({ id })).sessions;

beforeAll(async () => {
  server = await startTestServer({ config: { ...config, judge: judge.settings } });
  api = server.api;
  await api.applySignal(signalOf({ id: "rude", detector: { judge: { rubric: "Is rude.", dailyBudgetUsd: 5 } } }));
  await server.send(traffic);
  await api.flush();
});

afterAll(() => Promise.all([server?.close(), judge.close()]));

test("a judge is asked once about each session, and is calibrated by labels", async () => {
  await server.send(traffic);
  await api.flush();
  expect(await sessionsOf("rude")).toMatchObject({ evaluated: 30, matched: 10 });
  expect(judge.requests).toHaveLength(30);
  expect((await api.drawReviews({ id: "rude", limit: 4 })).reviews.length).toBeGreaterThanOrEqual(4);
  await api.labelSession({ id: "rude", session: "s0", match: true });
  expect((await api.listLabels({ id: "rude" })).labels).toHaveLength(1);
  expect(await api.getAlignment({ id: "rude" })).toMatchObject({ id: "rude" });
});

test("a failure is discovered, previewed, backfilled and promoted", async () => {
  expect(JSON.stringify(await api.discover())).toContain("timeout");
  const signal = signalOf({ id: "errors", detector: TOOL_ERROR });
  expect((await api.previewSignal({ signal })).sessions.matched).toBe(15);
  await api.applySignal(signal);
  await server.send(traffic);
  await api.flush();
  expect((await sessionsOf("errors")).seen).toBe(0);
  await api.startBackfill({ id: "errors" });
  while (await advanceBackfills(server.context));
  expect(await sessionsOf("errors")).toMatchObject({ evaluated: 30, matched: 15 });
  expect((await api.listOccurrences({ id: "errors" })).occurrences).toHaveLength(15);
  expect((await api.promoteCases({ id: "errors", limit: 15 })).cases).toHaveLength(15);
});

test("every read of a signal or a session answers", async () => {
  const id = "errors";
  await api.muteSignal({ id, for: "1h" });
  await api.scoreSession({ id: "s2", scores: { helpful: 0.5 } });
  await api.flush();
  expect((await api.getSession({ id: "s2" })).scores).toEqual({ helpful: 0.5 });
  expect((await api.getSessionVerdicts({ id: "s2" })).verdicts).toHaveLength(2);
  expect((await api.getStatus()).sessions.total).toBe(30);
  expect((await api.getBrief({ id })).text).toContain("timeout");
  // The client checks each reply against its schema.
  await api.compareSignal({ id, before: "v0", after: "v1" });
  expect(await api.getCanary({ release: "v0", against: "v1", signals: id })).toMatchObject({
    // Five users are too few to stop a release.
    verdict: "undecided",
    signals: [{ canary: { evaluated: 15, matched: 15 }, other: { evaluated: 15, matched: 0 } }],
  });
  await api.backtestSignal({ id });
  await api.getAlert({ id });
  await api.listPages();
});

test("an erased user stays erased when Kafka delivers the spans again", async () => {
  expect(await api.forget({ user: "u0" })).toMatchObject({ sessions: 3, labels: 1 });
  await server.send(traffic);
  await api.flush();
  expect(await sessionsOf("errors")).toMatchObject({ evaluated: 27, matched: 12 });
  expect((await api.listCases({ id: "errors" })).cases).toHaveLength(12);
});

test("retention drops content, and later verdicts", async () => {
  const after = (days: number) => applyRetention({ ...server.context, now: () => Date.now() + days * DAY_MS });
  await after(40);
  await expect(api.getSession({ id: "s1" })).rejects.toThrow(/expired/);
  expect((await sessionsOf("errors")).evaluated).toBe(27);
  await after(500);
  expect((await sessionsOf("errors")).evaluated).toBe(0);
});

test("a collector starts with nothing else running, and answers 503", async () => {
  const kafka = { brokers: `127.0.0.1:${await freePort()}` };
  const alone = await startTestServer({ config: { kafka, redaction: config.redaction }, roles: ["collector"] });
  try {
    await expect(alone.send(traffic)).rejects.toThrow(/503.*Kafka is not available/);
    expect((await fetch(`${alone.url}/readyz`)).status).toBe(503);
    expect(await (await fetch(`${alone.url}/metrics`)).text()).toContain('dependency_up{dependency="kafka"} 0');
  } finally {
    await alone.close();
  }
});

test.each([
  ["redaction", /needs redaction\.key/],
  ["postgres", /but not postgres/],
  ["kafka", /but not kafka/],
])("a cluster without %s says so, and does not start", (key, message) =>
  expect(startTestServer({ config: { ...config, [key]: undefined } })).rejects.toThrow(message),
);
