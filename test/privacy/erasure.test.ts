import { existsSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { planErasure } from "../../src/ingest/erasure-plan.js";
import { sweepDueErasures } from "../../src/privacy/forget.js";
import { applyRetention } from "../../src/privacy/retention.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/schemas/time.js";
import { getSessionRow } from "../../src/sessions/lookup.js";
import { startErasure } from "../../src/signal-store/erasure/erasures.js";
import { runCli } from "../support/cli.js";
import { startMockJudge, verdict } from "../support/mock-judge.js";
import { logRecord, logs } from "../support/otlp.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { otlp, TOOL_ERROR, type Turn, turn, turns } from "../support/traffic.js";
import { everythingStored, partsHolding, partsOnDisk } from "./on-disk.js";

let server: TestServer;
let judge: Awaited<ReturnType<typeof startMockJudge>>;
let aheadMs = 0;
const now = () => Date.now() + aheadMs;

beforeAll(async () => {
  judge = await startMockJudge();
  judge.answer = ({ conversation }) => verdict(true, { reason: `${/\w+-said/.exec(conversation)} judged` });
  server = await startTestServer({
    now,
    config: { judge: judge.settings, retention: { content: "7d", verdicts: "30d" } },
    signals: [
      signalOf({ id: "tool-error", detector: TOOL_ERROR }),
      signalOf({ id: "judged", detector: { judge: { rubric: "The agent is unhelpful." } } }),
    ],
  });
});
afterAll(async () => {
  await server.close();
  await judge.close();
});

/** Every piece of it holds the name. */
const turnOf = (name: string, fields: Partial<Turn> = {}): Turn => ({
  session: `${name}-session`,
  user: `${name}-user`,
  question: `${name}-said`,
  tools: [`${name}-error`],
  atMs: now() - MINUTE_MS,
  ...fields,
});

async function store(...list: Turn[]) {
  await server.send(turns(...list));
  await server.api.flush();
}

async function keepForLater(name: string) {
  const session = `${name}-session`;
  await server.api.labelSession({ id: "judged", session, match: true, note: `${name}-note` });
  await server.api.promoteCases({ id: "tool-error", session });
}

const matched = async () => (await server.api.getSignal({ id: "tool-error", since: "90d" })).sessions.matched;
const isStored = async (text: string) => (await everythingStored(server)).includes(text);

describe("forget", () => {
  test("a user's bytes leave the disk, others stay, and a redelivery brings nothing back", async () => {
    await server.api.resolveSignal({ id: "tool-error" });
    aheadMs += 2 * MINUTE_MS;
    const theirs = [
      turnOf("quinn"),
      turnOf("quinn", { trace: "2", user: undefined }),
      turnOf("quinn", { session: null }),
    ];
    await store(...theirs, turnOf("stays"));
    await keepForLater("quinn");
    expect(JSON.stringify(await server.api.listPages())).toContain("quinn-session");
    const before = await everythingStored(server);
    for (const piece of ["session", "user", "said", "error", "note", "said judged"]) {
      expect(before.includes(`quinn-${piece}`), piece).toBe(true);
    }
    const parts = await partsHolding(server, "quinn");
    expect(parts.length).toBeGreaterThanOrEqual(3);

    const counts = { sessions: 2, traces: 3, labels: 1, cases: [{ signalId: "tool-error", id: expect.any(String) }] };
    expect(await server.api.forget({ user: "quinn-user", dryRun: true })).toEqual({ dryRun: true, ...counts });
    expect(await matched()).toBe(3);
    expect(await server.api.forget({ user: "quinn-user" })).toEqual({ dryRun: false, ...counts });
    expect(await isStored("quinn")).toBe(false);
    expect(parts.filter(existsSync)).toEqual([]);
    const [active] = await server.context.warehouse.select<{ n: number }>(
      "SELECT count() AS n FROM system.parts WHERE active",
    );
    expect(partsOnDisk(server).length).toBe(active?.n);

    await store(...theirs, turnOf("quinn", { trace: "never seen", user: undefined }));
    expect(await isStored("quinn")).toBe(false);
    expect(await matched()).toBe(1);
    expect((await server.api.getSession({ id: "stays-session" })).messages[0]?.text).toBe("stays-said");
    expect((await server.api.getStatus()).spans.reasons).toEqual([{ reason: "erased with signals forget", count: 12 }]);
  });

  test("a user may come back, but what they said before the erasure may not arrive late", async () => {
    const late = turn(turnOf("earlier", { user: "returning-user" }));
    await server.send(otlp(late.slice(0, -1)));
    await server.api.forget({ user: "returning-user" });
    await server.send(otlp(late.slice(-1)));
    aheadMs += 2 * MINUTE_MS;
    await sweepDueErasures(server.context);
    await store(turnOf("later", { user: "returning-user" }));
    expect(await isStored("earlier-")).toBe(false);
    expect((await server.api.getSession({ id: "later-session" })).userId).toBe("returning-user");
  });

  test("a session goes in every environment, with its waiting scores, and an id is found under its pseudonym", async () => {
    await store(turnOf("twice", { environment: "a" }), turnOf("twice", { environment: "b" }));
    await store(turnOf("mailer", { user: "Mailer@example.com" }));
    await server.api.scoreSession({ id: "unborn-session", scores: { thumbs: 0 } });
    const { stdout, code } = await runCli(
      ["forget", "--session", "twice-session", "unborn-session", "--user", "mailer@example.com"],
      { env: { SIGNALS_URL: server.url } },
    );
    expect([code, stdout]).toEqual([0, "Erased 3 sessions: 3 traces, 0 labels, 0 stored cases.\n"]);
    await store(turnOf("twice", { environment: "c", atMs: now() }), turnOf("unborn"));
    await expect(server.api.scoreSession({ id: "twice-session", scores: { thumbs: 0 } })).rejects.toThrow("erased");
    expect((await everythingStored(server)).match(/twice-|unborn-|mailer-/g)).toBeNull();
  });

  test("a user's feedback goes too, though it names only their session", async () => {
    const logFeedback = (session: string) => {
      const fields = { "gen_ai.evaluation.name": "stars", "gen_ai.evaluation.score.value": 1, "session.id": session };
      const attributes = { ...fields, "gen_ai.evaluation.explanation": `${session} was awful` };
      const record = logRecord(1, "gen_ai.evaluation.result", null, attributes, { traceId: "", spanId: "" });
      return server.send(JSON.stringify(logs([record])), "/v1/logs");
    };
    const own = { user: "critic-user", environment: "production" };
    await store(turnOf("critic", own), turnOf("bystander"));
    await logFeedback("critic-session");
    await logFeedback("bystander-session");
    await server.api.scoreSession({ id: "critic-early-session", scores: { stars: 1 }, comment: "critic-comment" });
    await server.send(turns(turnOf("critic-early", own)));
    await server.api.forget({ user: "critic-user" });
    expect((await everythingStored(server)).match(/critic-[\w -]*/g)).toBeNull();
    await logFeedback("critic-session");
    expect((await everythingStored(server)).match(/critic-[\w -]*/g)).toBeNull();
    expect((await server.api.getSession({ id: "bystander-session" })).scores).toEqual({ stars: 1 });
    await server.api.forget({ user: "bystander-user" });
  });

  test("a trace that stood alone until its root came is not reported as a session", async () => {
    await server.context.warehouse.command("SYSTEM STOP MERGES members");
    for (const span of turn(turnOf("stepwise"))) {
      await server.send(otlp([{ ...span, attributes: { ...span.attributes, "user.id": "stepwise-user" } }]));
      await server.api.flush();
    }
    const report = await server.api.forget({ user: "stepwise-user", dryRun: true });
    await server.context.warehouse.command("SYSTEM START MERGES members");
    expect(report).toMatchObject({ sessions: 1, traces: 1 });
    expect(await server.api.forget({ user: "stepwise-user" })).toMatchObject({ sessions: 1, traces: 1 });
    expect(await isStored("stepwise-")).toBe(false);
  });

  test("it needs a subject, and says when it found nothing", async () => {
    await expect(server.api.forget({})).rejects.toThrow("Name a user or a session");
    await expect(server.api.forget({ user: "" })).rejects.toThrow("cannot be empty");
    const { stdout } = await runCli(["forget", "--user", "o'nobody\\", "--url", server.url]);
    expect(stdout).toContain("Nothing is stored");
  });

  test("an erasure that a crash cut short is finished in the background", async () => {
    await store(turnOf("crashed"));
    const { key } = await getSessionRow(server.context, "crashed-session");
    const plan = await planErasure(server.context, { sessions: [key], usersSessions: [], userIds: [], traceIds: [] });
    await server.context.store.transaction((tx) => startErasure(tx, plan, now()));
    expect(await isStored("crashed-said")).toBe(true);
    aheadMs += 2 * HOUR_MS;
    await sweepDueErasures(server.context);
    expect(await isStored("crashed-")).toBe(false);
    expect(await server.context.store.db.selectFrom("erasures").selectAll().execute()).toEqual([]);
  });

  test("a batch that was being written during the erasure goes too", async () => {
    const { warehouse } = server.context;
    const { insertRaw } = warehouse;
    vi.spyOn(warehouse, "insertRaw").mockImplementationOnce(async (...rows) => {
      await server.api.forget({ user: "racing-user" });
      await insertRaw(...rows);
    });
    await store(turnOf("racing"));
    await expect(server.api.getSession({ id: "racing-session" })).rejects.toThrow("no session");
    aheadMs += 2 * MINUTE_MS;
    await sweepDueErasures(server.context);
    expect(await isStored("racing-")).toBe(false);
  });
});

test("content expires first, then verdicts; signals, history, labels and cases stay until erased", async () => {
  await store(turnOf("aged"));
  await keepForLater("aged");
  await server.send(turns(turnOf("queued")));
  const { db } = server.context.store;
  const [count, { history }] = [await matched(), await server.api.getSignal({ id: "tool-error" })];
  async function after(days: number) {
    aheadMs += days * DAY_MS;
    await applyRetention(server.context);
  }

  await after(6);
  expect((await server.api.getSession({ id: "aged-session" })).id).toBe("aged-session");
  await after(2);
  await server.api.flush();
  await expect(server.api.getSession({ id: "aged-session" })).rejects.toThrow("expired");
  for (const table of ["pieces", "traces", "members", "texts"]) {
    expect(await server.context.warehouse.select(`SELECT * FROM ${table}`)).toEqual([]);
  }
  expect(await db.selectFrom("judgeAnswers").selectAll().execute()).toEqual([]);
  expect(await matched()).toBe(count);
  expect((await server.api.forget({ user: "stays-user" })).sessions).toBe(1);
  expect(await isStored("stays-")).toBe(false);

  await after(23);
  expect(await matched()).toBe(0);
  expect((await server.api.getSignal({ id: "tool-error" })).history).toEqual(expect.arrayContaining(history));
  expect(await db.selectFrom("counters").selectAll().execute()).toEqual([]);
  expect(await server.api.forget({ user: "aged-user" })).toMatchObject({ labels: 1, cases: [{}] });
  expect(await isStored("aged-")).toBe(false);
});
