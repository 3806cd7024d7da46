/** Which session a span belongs to, and what an erasure takes when sessions share an id, a trace or stored messages. */
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { sweepDueErasures } from "../../src/privacy/forget.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/schemas/time.js";
import { everythingStored } from "../privacy/on-disk.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { longConversation, otlp, type TestSpan, TOOL_ERROR, type Turn, turn, turns } from "../support/traffic.js";

let server: TestServer;
let nowMs = Date.UTC(2026, 5, 10, 12);
const signals = [signalOf({ id: "tool-error", detector: TOOL_ERROR })];

function useServer(config: object) {
  beforeAll(async () => {
    server = await startTestServer({ signals, config, now: () => nowMs });
  });
  afterAll(() => server.close());
}

const said = async (id: string) =>
  (await server.api.getSession({ id })).messages.flatMap(({ role, text }) => (role === "user" ? text : []));
const isStored = async (text: string) => (await everythingStored(server)).includes(text);
const seen = async () => (await server.api.getSignal({ id: "tool-error" })).sessions.seen;
const by = (user: string, fields: Partial<Turn> = {}): Turn => ({
  session: "local",
  trace: user,
  user,
  question: `${user}-said`,
  atMs: nowMs - MINUTE_MS,
  ...fields,
});

/** The turn's spans, moved into one trace and below a parent. */
const within = (traceId: string, prefix: string, spans: TestSpan[], parent?: string) =>
  spans.map((span) => ({
    ...span,
    traceId,
    spanId: prefix + span.spanId.slice(1),
    parentSpanId: span.parentSpanId ? prefix + span.parentSpanId.slice(1) : parent,
  }));

async function sweepLater() {
  nowMs += 2 * HOUR_MS;
  await sweepDueErasures(server.context);
  await server.api.flush();
}

describe("by default", () => {
  useServer({});

  test("a constant id is a finding, and forget takes one user's traces from it", async () => {
    await server.send(turns(by("ann"), by("bob", { atMs: nowMs - 50_000 }), by("cyd", { atMs: nowMs - 40_000 })));
    await server.api.flush();
    expect((await server.api.getStatus()).findings).toContainEqual(
      expect.stringMatching(/"local" with 3.*sessionsPer: \[user\]/),
    );

    expect(await server.api.forget({ user: "ann" })).toMatchObject({ sessions: 1, traces: 1 });
    expect(await isStored("ann-said")).toBe(false);
    nowMs += MINUTE_MS * 2;
    const response = await fetch(`${server.url}/v1/traces`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: turns(by("ann", { trace: "again" }), by("bob", { trace: "more", question: "bob-again" })),
    });
    expect(await response.json()).toMatchObject({
      partialSuccess: {
        rejectedSpans: "2",
        errorMessage: expect.stringContaining("erased"),
      },
    });
    await sweepLater();
    expect([await said("local"), await seen()]).toEqual([["bob-said", "cyd-said", "bob-again"], 1]);
    expect((await server.api.getStatus()).spans.reasons).toEqual([{ reason: "erased with signals forget", count: 2 }]);
  });

  test("a session that was erased for its only user's sake is open to another", async () => {
    await server.send(turns(by("dan", { session: "desk" })));
    await server.api.forget({ user: "dan" });
    await server.send(turns(by("eve", { session: "desk" })));
    await sweepLater();
    expect(await said("desk")).toEqual(["eve-said"]);
  });

  test.each([
    ["several roots", undefined],
    ["a root that names no session", "f".repeat(16)],
  ])("a trace with %s holds several sessions, in any order of arrival", async (_, parent) => {
    const [traceId, a, b] = parent ? ["1".repeat(32), "job-a", "job-b"] : ["2".repeat(32), "twin-a", "twin-b"];
    const before = await seen();
    const [first, second] = [a, b].map((session, index) =>
      within(traceId, `${index}`, turn(by(session, { session })), parent),
    );
    const job = {
      ...first?.at(-1),
      spanId: parent,
      parentSpanId: undefined,
      attributes: { "input.value": `${a}-said ${b}-said` },
    };
    for (const span of [...(first ?? []), ...(second ?? []), ...(parent ? [job as TestSpan] : [])]) {
      await server.send(otlp([span]));
      await server.api.flush();
    }
    expect([await said(a), await said(b), await seen()]).toEqual([[`${a}-said`], [`${b}-said`], before + 2]);
    expect(await server.api.getSession({ id: b })).toMatchObject({ userId: b, partial: false });

    await server.api.forget({ user: a });
    expect(await isStored(a)).toBe(false);
    await server.send(otlp(first ?? []));
    await sweepLater();
    expect(await isStored(a)).toBe(false);
    expect([await said(b), await seen()]).toEqual([[`${b}-said`], before + 1]);
  });

  test("an erasure leaves whole the history of another session that was stored with the erased one", async () => {
    // The calls come ahead of their roots, so only the history that each continues says where to store it.
    const all = [...longConversation(by("relay", { session: "first-half", atMs: nowMs - HOUR_MS }), 12)];
    for (const [chat] of all) await server.send(otlp([chat as TestSpan]));
    const roots = all.map(([, root], index) => ({
      ...(root as TestSpan),
      attributes: { "gen_ai.conversation.id": index < 10 ? "kept" : "dropped" },
    }));
    await server.send(otlp(roots));
    await server.api.forget({ session: "dropped" });
    expect((await said("kept")).length).toBe(10);
    expect((await everythingStored(server)).match(/relay-\w+-1[01] /g)).toBeNull();
  });

  test("sessions with no step of an agent are counted apart, and cost no evaluation", async () => {
    const probe = (index: number): TestSpan => ({
      ...(turn({ session: null, trace: `probe ${index}`, atMs: nowMs }).at(-1) as TestSpan),
      name: index < 3 ? "GET /healthz" : "SELECT",
      attributes: { "http.route": "/healthz" },
    });
    await server.api.flush();
    const before = await server.api.getStatus();
    await server.send(otlp([0, 1, 2, 3].map(probe)));
    expect(await server.api.flush()).toEqual({ evaluated: 0 });
    const { emptySessions, sessions } = await server.api.getStatus();
    expect(sessions).toEqual(before.sessions);
    expect(emptySessions).toMatchObject({
      total: 4,
      spans: [
        { name: "GET /healthz", sessions: 3 },
        { name: "SELECT", sessions: 1 },
      ],
    });
    await expect(server.api.getSession({ id: probe(0).traceId })).rejects.toThrow("no step of an agent");
  });

  test("a session with no time of its own counts, and never regresses a signal", async () => {
    await server.api.resolveSignal({ id: "tool-error" });
    nowMs += HOUR_MS;
    const failing = (session: string) => turn(by(session, { session, tools: ["timeout"] }));
    await server.send(
      otlp(failing("no-clock").map((span) => ({ ...span, startMs: 0, endMs: 0 }))).replaceAll('"0000000"', '"0"'),
    );
    await server.api.flush();
    expect(await server.api.getSignal({ id: "tool-error" })).toMatchObject({
      state: "resolved",
      sessions: { matched: 1 },
    });
    await server.send(otlp(failing("with-clock")));
    await server.api.flush();
    expect((await server.api.getSignal({ id: "tool-error" })).state).toBe("regressed");
  });
});

describe("with sessionsPer", () => {
  useServer({ sessionsPer: ["User", "day"], timeZone: "Asia/Tokyo" });

  test("each user and each local day is a session", async () => {
    const midnightMs = Date.UTC(2026, 5, 8, 15);
    const at = (user: string, offsetMs: number) =>
      by(user, { trace: `${user}${offsetMs}`, atMs: midnightMs + offsetMs });
    await server.send(turns(at("ann", -HOUR_MS), at("ann", HOUR_MS), at("ann", DAY_MS - HOUR_MS), at("bob", HOUR_MS)));
    await server.api.flush();
    expect(await seen()).toBe(3);
    expect((await server.api.getStatus()).sharedSessions.total).toBe(0);
    await expect(said("local")).rejects.toThrow("Name one by its key");
    expect(await server.api.forget({ user: "ann" })).toMatchObject({ sessions: 2, traces: 3 });
    expect(await said("local")).toEqual(["bob-said"]);
  });

  test("a session is found by its id when only its root, which comes last, names the user", async () => {
    const [chat, root] = turn(by("cyd", { session: "late-root" })) as [TestSpan, TestSpan];
    await server.context.warehouse.command("SYSTEM STOP MERGES members");
    await server.send(otlp([{ ...chat, attributes: { ...chat.attributes, "session.id": "late-root" } }]));
    await server.send(otlp([root]));
    await server.api.scoreSession({ id: "late-root", scores: { thumbs: 0 } });
    expect(await server.api.getSession({ id: "late-root" })).toMatchObject({ userId: "cyd", scores: { thumbs: 0 } });
  });
});
