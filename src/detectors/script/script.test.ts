import { describe, expect, test } from "vitest";
import { Session } from "../../schemas/session.js";
import { SignalDefinition } from "../../schemas/signal.js";
import { compileSignal } from "../compile.js";

const session = Session.parse({
  startedAt: 1000,
  endedAt: 9000,
  output: "héllo \u0000 😀",
  toolCalls: [
    { name: "pay", seq: 2, at: 2000, spanId: "p", arguments: { amount: 5 }, result: { paid: [5] } },
    { name: "book" },
  ],
});

const compile = (source) =>
  compileSignal(
    SignalDefinition.parse({ id: "a", name: "A", definition: "A", detector: { script: "./a.ts", source } }),
  );
const evaluate = async (body) => (await compile(`export default (s) => {\n${body}\n}`)).evaluate(session);

describe("scripts", () => {
  test("TypeScript gets the session with its dates, and its steps become evidence", async () => {
    const signal = await compile(`
      import type { Session } from "llm-signals";
      enum Tool { Pay = "pay" }
      export default function (session: Session) {
        return session.toolCalls.filter((t) => t.name === Tool.Pay && t.at.getTime() > session.startedAt.getTime());
      }`);
    expect(signal.evaluate(session).occurrences).toMatchObject([
      { atMs: 2000, spanId: "p", seq: 2, summary: 'pay: {"amount":5}' },
    ]);
  });

  test("every form of answer", async () => {
    expect((await evaluate("console.log(1); return false")).status).toBe("no_match");
    expect((await evaluate("return []")).status).toBe("no_match");
    expect(await evaluate("return { match: true, reason: s.output }")).toMatchObject({ reason: session.output });
    expect((await evaluate("return { match: s.toolCalls, reason: 'r' }")).occurrences).toHaveLength(2);
    expect((await evaluate("return [{ at: new Date(1e14) }]")).occurrences[0].atMs).toBe(1000);
    expect((await compile("module.exports = () => true")).evaluate(session).status).toBe("match");
  });

  test("nothing is kept from one session to the next, or handed back to the host", async () => {
    const signal = await compile(`let calls = 0;
      export default (s) => {
        const seen = calls++ > 0 || globalThis.mark || [].mark || s.toolCalls.length !== 2;
        globalThis.mark = Array.prototype.mark = true;
        s.toolCalls.pop();
        return Boolean(seen);
      }`);
    expect([1, 2, 3].map(() => signal.evaluate(session).status)).toEqual(["no_match", "no_match", "no_match"]);
  });

  test("fields that cross on first use behave as plain ones", async () => {
    const { reason } = await evaluate("s.messages = []; return { match: true, reason: JSON.stringify({ ...s }) }");
    expect(JSON.parse(reason)).toEqual(JSON.parse(JSON.stringify(session)));
  });

  test("scripts take turns, and none finds what another left in memory", async () => {
    const table = "const table = new Map(Array.from({ length: 20000 }, (_, i) => [i, 'v' + i]));";
    const writer = await compile(`${table} export default () => {
      new Uint8Array(3e7).fill(7); const was = table.get(19999); table.clear(); return was === "v19999" }`);
    const reader = await compile("export default () => new Uint8Array(2e7).indexOf(7) < 0");
    const statuses = [writer, reader, writer, reader].map((signal) => signal.evaluate(session).status);
    expect(statuses).toEqual(Array(4).fill("match"));
  });

  test("in a batch, only the session that hangs is an error", async () => {
    const hang = "Array.prototype.includes.call({ length: 2 ** 50 }, 1)";
    const signal = await compile(`export default (s) => (s.id === "bad" ? ${hang} : s.id === "yes")`);
    const outcomes = await signal.evaluateAll(["yes", "no", "bad", "yes", "no"].map((id) => ({ ...session, id })));
    expect(outcomes.map(({ status }) => status)).toEqual(["match", "no_match", "error", "match", "no_match"]);
    expect(outcomes[2].reason).toContain("time limit");
  });

  test("a script that never ends is given up on for the rest of the batch", async () => {
    const outcomes = await (await compile("export default () => { for (;;); }")).evaluateAll(Array(5000).fill(session));
    expect(outcomes).toHaveLength(5000);
    expect([outcomes[0].reason, outcomes[4999].reason]).toEqual([
      expect.stringContaining("time limit"),
      expect.stringContaining("not run"),
    ]);
  });

  test.each([
    ["throw new TypeError('boom')", "TypeError: boom (a.ts:2)"],
    ["throw 'text'", 'it threw "text"'],
    ["return", "it returned nothing"],
    ["return 1", "it returned 1"],
    ["return s.toolCalls.map((t) => t.failed)", "Use filter"],
    ["return Date.now() > 0", "the current time is not available"],
    ["return new s.startedAt.constructor() > 0", "the current time is not available"],
    ["return Math.random() > 0", "Math.random is not available"],
    ["return fetch.name", "not defined"],
    ["return process.pid", "not defined"],
    ["for (;;) try { while (true); } catch {}", "time limit"],
    ["return /^(a+)+$/.test('a'.repeat(99) + '!')", "time limit"],
    ["return Array.prototype.includes.call({ length: 2 ** 50 }, 1)", "time limit"],
    ["const all = []; for (;;) all.push(new Uint8Array(1e7))", "memory limit"],
    ["const f = () => f() + 1; return f()", "stack overflow"],
    ["return JSON.parse('['.repeat(1e6))", "stack overflow"],
  ])("%s is an error, and the next run works", async (body, reason) => {
    const healthy = await compile("export default (s) => s.toolCalls");
    expect(await evaluate(body)).toMatchObject({ status: "error", reason: expect.stringContaining(reason) });
    expect(healthy.evaluate(session).occurrences).toHaveLength(2);
  });

  test.each([
    ["\nexport default (s) => {{", "a.ts:2"],
    ["export const detect = () => true", "default export"],
    ["export default async () => true", "not async"],
    ["import fs from 'node:fs'; export default () => fs.x", "importing node:fs is not available"],
    ["while (true);", "time limit"],
  ])("%s is refused", async (source, cause) => {
    await expect(compile(source)).rejects.toMatchObject({
      path: ["detector", "script"],
      message: expect.stringContaining(cause),
    });
  });
});
