import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { evaluateDue } from "../../src/detectors/worker.js";
import { DAY_MS, iso, MINUTE_MS } from "../../src/schemas/time.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { otlp, TOOL_ERROR, turn, turns } from "../support/traffic.js";

let nowMs = Date.now() - 25 * DAY_MS;
let fromMs = 0;
let server: TestServer;

beforeAll(async () => {
  const signals = [signalOf({ id: "tool-error", detector: TOOL_ERROR })];
  server = await startTestServer({ signals, now: () => nowMs, config: { attributes: { cohorts: ["plan"] } } });
});
afterAll(() => server.close());
beforeEach(() => {
  fromMs = nowMs + DAY_MS;
  nowMs = fromMs + MINUTE_MS;
});

const measured = (by?: string) => server.api.getSignal({ id: "tool-error", since: iso(fromMs), by });

/** Lets time pass, and gives the worker one turn. */
function after(minutes: number) {
  nowMs += minutes * MINUTE_MS;
  return evaluateDue(server.context);
}

test("a session is evaluated once it has been quiet, and not before", async () => {
  await server.send(turns({ session: "quiet", atMs: fromMs }));
  expect(await after(1.5)).toBe(0);
  await server.send(turns({ session: "quiet", trace: "2", atMs: nowMs - 1000 }));
  expect(await after(1.5)).toBe(0);
  expect(await after(0.6)).toBe(1);
  expect(await after(60)).toBe(0);
});

test("a session that never goes quiet is evaluated after 15 minutes", async () => {
  const evaluated = [];
  for (let minute = 1; minute <= 16; minute++) {
    await server.send(turns({ session: "busy", trace: `${minute}`, atMs: nowMs - 1000 }));
    if (await after(1)) evaluated.push(minute);
  }
  expect(evaluated).toEqual([15]);
  await server.api.flush();
});

test("a trace with no root is held for 30 minutes, counted as partial, and withdrawn when its session shows", async () => {
  const spans = turn({ session: "late-root", atMs: fromMs, tools: ["timeout"] });
  await server.send(turns({ session: "late-root", trace: "other", atMs: fromMs + 1000 }));
  await server.send(otlp(spans.slice(0, -1)));
  expect(await after(29)).toBe(1);
  expect((await measured()).sessions).toMatchObject({ seen: 1, matched: 0 });
  expect(await after(2)).toBe(1);
  expect((await measured()).sessions).toMatchObject({ seen: 2, matched: 1 });
  expect(await server.api.getSession({ id: spans[0]?.traceId ?? "" })).toMatchObject({ partial: true });

  await server.send(otlp(spans.slice(-1)));
  await after(3);
  expect(await measured()).toMatchObject({ sessions: { seen: 1, matched: 1 }, representativeSessions: ["late-root"] });
  expect(await server.api.getSession({ id: "late-root" })).toMatchObject({ partial: false, spanCount: 5 });
});

test("a resent span counts once in every total, before any merge", async () => {
  await server.context.warehouse.command("SYSTEM STOP MERGES");
  const body = turns({ session: "resent", atMs: fromMs, user: "u1", tools: ["timeout"] });
  await server.send(body);
  await server.api.flush();
  const once = await measured();
  nowMs += MINUTE_MS;
  await server.send(body);
  await server.api.flush();
  const { sessions, occurrences, traces, users, costUsd, slices } = once;
  expect(await measured()).toMatchObject({ sessions, occurrences, traces, users, costUsd, slices });
  expect([occurrences, costUsd > 0]).toEqual([1, true]);
  expect(await server.api.getSession({ id: "resent" })).toMatchObject({ spanCount: 3, inputTokens: 1000 });
  await server.context.warehouse.command("SYSTEM START MERGES");
});

test("of two versions of one span the fuller is read, whichever came last", async () => {
  const full = turn({ session: "versions", atMs: fromMs, tools: ["timeout"] });
  await server.send(otlp(full));
  await server.send(otlp(full.map((span) => ({ ...span, error: undefined }))));
  expect((await server.api.getSession({ id: "versions" })).toolCalls).toMatchObject([{ failed: true }]);
  await server.context.warehouse.command("OPTIMIZE TABLE pieces FINAL");
  expect((await server.api.getSession({ id: "versions" })).toolCalls).toMatchObject([{ failed: true }]);
  await server.api.flush();
});

test("two traces may share a span id", async () => {
  const failing = { session: "same-ids", atMs: fromMs, tools: ["timeout"] };
  await server.send(turns({ ...failing, trace: "1" }, { ...failing, trace: "2", atMs: fromMs + 1000 }));
  await server.api.flush();
  expect(await measured()).toMatchObject({ occurrences: 2, traces: { affected: 2 }, sessions: { matched: 1 } });
});

test("a session that goes on days later moves to that day, and leaves nothing behind", async () => {
  await server.send(turns({ session: "long", atMs: fromMs, tools: ["timeout"] }));
  await server.api.flush();
  nowMs += 3 * DAY_MS;
  await server.send(turns({ session: "long", trace: "2", atMs: nowMs - 1000 }));
  await server.api.flush();
  expect((await measured()).sessions.seen).toBe(1);
  const firstDay = await server.api.getSignal({ id: "tool-error", since: iso(fromMs), until: iso(fromMs + DAY_MS) });
  expect(firstDay.sessions.seen).toBe(0);
});

test("a timestamp from the future is counted at its arrival", async () => {
  await server.send(turns({ session: "future", atMs: nowMs + 400 * DAY_MS, tools: ["timeout"] }));
  await server.api.flush();
  expect(await measured()).toMatchObject({ sessions: { matched: 1 }, lastSeenAt: iso(nowMs) });
});

test("one id in two environments is two sessions, which links tell apart", async () => {
  const failing = { session: "twin", atMs: fromMs, tools: ["timeout"] };
  await server.send(turns({ ...failing, environment: "staging" }, { ...failing, environment: "production" }));
  await server.api.flush();
  const { representativeSessions } = await measured();
  const sessions = await Promise.all(representativeSessions.map((id) => server.api.getSession({ id })));
  expect(sessions.map((session) => session.environment).sort()).toEqual(["production", "staging"]);
  await expect(server.api.getSession({ id: "twin" })).rejects.toThrow("Name one by its key");
});

test("slices show the traffic that lacks the label, and users' text stays text", async () => {
  const plan = "pro'); DROP TABLE verdicts; --\t\\ {x:String}";
  const id = "it's/a ?odd#id %41\\";
  await server.send(
    turns(
      { session: id, atMs: fromMs, tools: ["timeout"], attributes: { plan }, release: "v1" },
      ...["b", "c", "d"].map((session) => ({ session: `slice-${session}`, atMs: fromMs })),
    ),
  );
  await server.api.flush();
  expect(await measured("plan")).toMatchObject({
    slices: [
      { key: plan, evaluated: 1, matched: 1 },
      { key: null, evaluated: 3, matched: 0 },
    ],
    unlabelledShare: 0.75,
  });
  const keysBy = async (by: string) => (await measured(by)).slices.map((slice) => slice.key);
  expect(await keysBy("tool")).toEqual(["lookup", null]);
  expect(await keysBy("model")).toEqual(["gpt-4o-mini"]);
  expect(await keysBy("provider")).toEqual(["openai"]);
  expect(await keysBy("service")).toEqual(["shop"]);
  expect(await keysBy("promptVersion")).toEqual([null]);
  expect((await server.api.getSession({ id })).id).toBe(id);
  await expect(measured("colour")).rejects.toThrow("Choose from release");
});

test("occurrences page through ties without gaps or repeats", async () => {
  const sessions = ["p1", "p2", "p3"].map((session) => ({ session, atMs: fromMs, tools: ["one", "two", "three"] }));
  await server.send(turns(...sessions));
  await server.api.flush();
  const seen = [];
  let cursor: string | undefined;
  do {
    const page = await server.api.listOccurrences({ id: "tool-error", since: iso(fromMs), limit: 2, cursor });
    seen.push(...page.occurrences.map((one) => `${one.sessionId} ${one.seq}`));
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  expect([seen.length, new Set(seen).size]).toEqual([9, 9]);
});

test("feedback evaluates a session again, and may come before it", async () => {
  await server.api.applySignal(
    signalOf({ id: "disliked", scope: '"thumb" in scores', detector: { rule: "scores.thumb < 1.0" } }),
  );
  expect(await server.api.scoreSession({ id: "early", scores: { thumb: false } })).toMatchObject({ waiting: true });
  await server.send(turns({ session: "early", atMs: fromMs }, { session: "later", atMs: fromMs }));
  await server.api.flush();
  const matched = async () => (await server.api.getSignal({ id: "disliked", since: iso(fromMs) })).sessions.matched;
  expect(await matched()).toBe(1);
  await server.api.scoreSession({ id: "later", scores: { thumb: 0 } });
  await server.api.flush();
  expect(await matched()).toBe(2);
});

test("a write that fails is answered with 503, and the resend is counted", async () => {
  const { warehouse } = server.context;
  const body = turns({ session: "retried", atMs: fromMs });
  server.context.log.level = "silent";
  await warehouse.command("DETACH TABLE pieces");
  await expect(server.send(body)).rejects.toThrow("503");
  await warehouse.command("ATTACH TABLE pieces");
  await server.send(body);
  await server.api.flush();
  expect((await measured()).sessions.seen).toBe(1);
});
