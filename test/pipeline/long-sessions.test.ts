/** Sessions that are long, or that cannot be read or written, and what they cost the others. */
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { evaluateDue } from "../../src/detectors/worker.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/schemas/time.js";
import { sessionsOf } from "../../src/sessions/batches.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { longConversation, otlp, TOOL_ERROR, turn, turns } from "../support/traffic.js";

let server: TestServer;
let nowMs = Date.now();

beforeAll(async () => {
  server = await startTestServer({ signals: [signalOf({ id: "tool-error", detector: TOOL_ERROR })], now: () => nowMs });
  server.context.log.level = "silent";
});
afterAll(() => server.close());
afterEach(() => void vi.restoreAllMocks());

const statusOf = async (id: string) => (await server.api.getSessionVerdicts({ id })).verdicts[0]?.status;

async function storedBytes() {
  const sql = "SELECT sum(length(records) + length(messages)) AS bytes FROM pieces";
  return (await server.context.warehouse.select<{ bytes: number }>(sql))[0]?.bytes ?? 0;
}

test("a history that is resent is stored once, with or without its session's id, and reads back the same", async () => {
  async function bytesOf(session: string, count: number, isRootLate = false) {
    const all = [...longConversation({ session, user: "ann", atMs: nowMs - HOUR_MS }, count)].flat();
    const bodies = isRootLate
      ? [true, false].map((is) => otlp(all.filter((span) => Boolean(span.parentSpanId) === is)))
      : [otlp(all)];
    const before = await storedBytes();
    for (const body of bodies) await server.send(body);
    const request = { kind: "traces", encoding: "json", body: Buffer.from(otlp(all)), receivedAtMs: nowMs } as const;
    const [direct] = sessionsOf([await server.context.collector.collect(request)]);
    expect(await server.api.getSession({ id: session })).toEqual(direct);
    expect(direct?.messages).toHaveLength(2 * count + 1);
    return (await storedBytes()) - before;
  }
  const short = await bytesOf("short", 50);
  expect(await bytesOf("long", 200)).toBeLessThan(5 * short);
  expect(await bytesOf("late", 200, true)).toBeLessThan(5 * short);
  await server.api.flush();
});

test("past 5,000 traces a session keeps its newest, and their failures regress a signal", async () => {
  const at = (index: number, tools: string[] = []) =>
    turn({ session: "endless", trace: `${index}`, atMs: nowMs - 10_000 + index, tools }).slice(1);
  await server.send(otlp(Array.from({ length: 5000 }, (_, index) => at(index)).flat()));
  await server.api.resolveSignal({ id: "tool-error" });
  nowMs += HOUR_MS;
  await server.send(otlp([5000, 5001, 5002].flatMap((index) => at(index, ["timeout"]))));
  await server.api.flush();
  expect(await server.api.getSignal({ id: "tool-error" })).toMatchObject({ state: "regressed", occurrences: 3 });
});

test.each(["members", "pieces"])("a replica that lags in %s gives no verdict on part of a session", async (table) => {
  const { warehouse } = server.context;
  const session = `lagging-${table}`;
  const [, , { traceId = "" } = {}] = turn({ session, trace: "2", atMs: nowMs, tools: ["timeout"] });
  await server.send(
    turns(
      { session, atMs: nowMs },
      { session, trace: "2", atMs: nowMs, tools: ["timeout"] },
      { session: `whole-${table}`, atMs: nowMs },
    ),
  );
  const behind = (sql: string) => sql.replace(`FROM ${table} WHERE`, `FROM ${table} WHERE traceId != '${traceId}' AND`);
  const { select, selectRaw } = warehouse;
  vi.spyOn(warehouse, "select").mockImplementation((sql, params) => select(behind(sql), params));
  vi.spyOn(warehouse, "selectRaw").mockImplementation((sql) => selectRaw(behind(sql)));
  nowMs += 3 * MINUTE_MS;
  expect(await evaluateDue(server.context)).toBe(1);
  expect([await statusOf(session), await statusOf(`whole-${table}`)]).toEqual([undefined, "no_match"]);
  vi.restoreAllMocks();
  await server.api.flush();
  expect(await statusOf(session)).toBe("match");
});

test("a session whose verdicts the warehouse refuses gets an error, and the others their verdicts", async () => {
  const { warehouse } = server.context;
  const { insert } = warehouse;
  const spoil = (row) =>
    JSON.stringify(row).includes("poison") && row.occurrences ? { ...row, occurrences: [{ seq: 4.9e55 }] } : row;
  vi.spyOn(warehouse, "insert").mockImplementation((table, rows) => insert(table, rows.map(spoil)));
  const sessions = ["a", "b", "poison", "d", "e"];
  await server.send(turns(...sessions.map((session) => ({ session, atMs: nowMs, tools: [session] }))));
  await server.api.flush();
  expect(await Promise.all(sessions.map(statusOf))).toEqual(["match", "match", "error", "match", "match"]);
});

test("a signal that is applied during an evaluation still sees those sessions", async () => {
  const { warehouse } = server.context;
  const { selectRaw } = warehouse;
  nowMs += DAY_MS;
  await server.send(turns({ session: "meanwhile", atMs: nowMs - 1000 }));
  vi.spyOn(warehouse, "selectRaw").mockImplementationOnce(async (sql) => {
    await server.api.applySignal(signalOf({ id: "new", detector: { rule: "true" } }));
    return selectRaw(sql);
  });
  await server.api.flush();
  expect((await server.api.getSignal({ id: "new", since: "1h" })).sessions.matched).toBe(1);
});

test("a full disk is named to the exporter, the probe and status, until a write succeeds", async () => {
  vi.spyOn(server.context.warehouse, "insertRaw").mockRejectedValueOnce(
    new Error("errno: 28, strerror: No space left on device"),
  );
  const body = turns({ session: "full", atMs: nowMs });
  await expect(server.send(body)).rejects.toThrow(/503.*disk is full/);
  const probe = await fetch(`${server.url}/readyz`);
  expect([probe.status, await probe.text()]).toEqual([503, expect.stringContaining("disk is full")]);
  expect((await server.api.getStatus()).findings[0]).toContain("disk is full");
  await server.send(body);
  expect((await fetch(`${server.url}/readyz`)).status).toBe(200);
});
