import { describe, expect, test } from "vitest";
import { Session } from "../../schemas/session.js";
import { SignalDefinition } from "../../schemas/signal.js";
import { compileSignal } from "../compile.js";

const session = Session.parse({
  id: "s",
  release: "v1",
  startedAt: 1000,
  endedAt: 9000,
  durationMs: 1500,
  inputTokens: 1200,
  traceIds: ["t1"],
  output: '{"refund": 12}',
  scores: { x: 0.5 },
  attributes: { "app.tier": "gold", seats: 2 },
  messages: [{ role: "user", text: `${"a".repeat(5000)}!`, turn: 1 }],
  retrievals: [{ query: "bags", documents: [{ id: "d", score: 0.2 }] }],
  toolCalls: [
    { name: "pay", seq: 2, at: 2000, arguments: { amount: 5, parts: [{ n: 2 }, { n: 3 }] } },
    { name: "book", seq: 3, at: 3000, release: "v2", spanId: "b", traceId: "t2", failed: true, error: "no\nseats" },
  ],
});

const compile = (rule, rest = {}) =>
  compileSignal(SignalDefinition.parse({ id: "a", name: "A", definition: "A", detector: { rule }, ...rest }));
const evaluate = async (rule, rest) => (await compile(rule, rest)).evaluate(session);

describe("rules", () => {
  test("a runaway session still matches, and keeps its first and last occurrences", async () => {
    const toolCalls = Array.from({ length: 10_500 }, (_, seq) => ({ ...session.toolCalls[1], seq }));
    const { status, reason, occurrences } = (await compile("toolCalls")).evaluate({ ...session, toolCalls });
    expect([status, reason]).toEqual(["match", "Kept 10000 of 10500 occurrences."]);
    expect([occurrences.length, occurrences[0].seq, occurrences.at(-1).seq]).toEqual([10_000, 0, 10_499]);
  });

  test.each([
    "inputTokens > 1000 && inputTokens == 1200 && 1200 == inputTokens && inputTokens != 3",
    "scores.x < 1 && scores['x'] == 0.5 && 'x' in scores && !has(scores.y)",
    "toolCalls.exists(t, t.arguments.amount == 5)",
    "toolCalls[0].arguments.amount + 1 == 6 && 2 * toolCalls[0].arguments.amount == 10.0",
    "toolCalls[0].arguments.amount % 2 == 1 && toolCalls[0].arguments.amount in [4, 5]",
    "size(toolCalls) > 1.5 && size(toolCalls) * 0.5 == 1 && size(toolCalls) in [2.0] && 7 / 2 == 3",
    "durationMs / 1000 == 1.5 && -durationMs < 0 && 1.0 / 2 == 0.5 && 1 - (2 - 3) == 2",
    "messages.exists(m, m.turn in [1, 2] && m.turn % 2 == 1)",
    "sum(toolCalls[0].arguments.parts.map(p, p.n)) == toolCalls[0].arguments.amount",
    "sum([]) == 0 && [1, 2.5].sum() == 3.5 && sum(toolCalls.map(t, t.seq)) == 5",
    String.raw`output.matches("(?i)REFUND") && matches(output, r'\d+') && !output.matches('^\\pL')`,
    '!messages[0].text.matches("^(a+)+$")',
    '"TacoCÆt".lowerAscii() == "tacocÆt" && "straße é".upperAscii() == "STRAßE é"',
    '"a😀b".substring(1, 2) == "😀" && "a😀b".substring(2) == "b" && "a😀b".substring(3) == ""',
    '"😀b😀b".indexOf("b") == 1 && "😀b😀b".indexOf("b", 2) == 3 && "😀b😀b".lastIndexOf("b") == 3',
    '"😀b😀b".lastIndexOf("b", 2) == 1 && "😀".indexOf("b") == -1 && "a😀".split("") == ["a", "😀"]',
    '"a b c".split(" ", 2) == ["a", "b c"] && "a b".split(" ", 0) == [] && "a b".split(" ", -1) == ["a", "b"]',
    'startedAt.getHours("+02:00") == 2 && startedAt.getMinutes("-02:30") == 30 && startedAt.getHours("02:00") == 2',
    'startedAt.getFullYear("America/New_York") == 1969 && startedAt.getDayOfYear("-01:00") == 364',
    'timestamp("2026-07-01T00:10:00Z").getHours("Europe/Berlin") == 2 && startedAt.getHours("UTC") == 0',
    'timestamp("2026-07-01T00:00:00Z").getDayOfYear() == 181 && (endedAt - startedAt).getSeconds() == 8',
    'string(startedAt) == "1970-01-01T00:00:01Z" && int(endedAt) == 9 && string(endedAt - startedAt) == "8s"',
    'string(timestamp("2026-07-01T00:00:10.250Z")) == "2026-07-01T00:00:10.25Z"',
    'string(timestamp("2026-07-01T00:00:00Z")) == "2026-07-01T00:00:00Z"',
    'conforms(output, {"type": "object", "required": ["refund"], "properties": {"refund": {"minimum": 1}}})',
    `!conforms(toolCalls[0].arguments, '{"properties": {"amount": {"type": "string"}}}')`,
    '!conforms("not json", {"type": "object"}) && conforms("12", {"type": "string"})',
    'attributes["app.tier"] == "gold" && attributes.seats >= 2 && attributes.?nope.orValue(1) == 1',
    "attributes.exists(key, key == 'seats') && toolCalls[0].arguments.exists(key, key == 'amount')",
    "retrievals.exists(r, r.documents.all(d, d.score < 0.5))",
    'endedAt - startedAt == duration("8s") && toolCalls[0].at + duration("1s") == toolCalls[1].at',
    "toolCalls.exists(a, toolCalls.exists(b, a != b && a.seq < b.seq))",
    "cel.bind(n, size(toolCalls + toolCalls), n == 4 ? true : false) // a comment",
    "toolCalls.filter(t, has(t.arguments.amount)).size() == 1",
    `"a" + 'b' == """ab""" && b"a".size() == 1 && 0x10 == 16 && 1e3 == 1000 && -1 < 0 && 2u > 1u && null == null`,
    Array.from({ length: 200 }, (_, index) => `inputTokens == ${1001 + index}`).join(" || "),
  ])("%s holds", async (rule) => {
    expect(await evaluate(rule)).toMatchObject({ status: "match", reason: "" });
  });

  test("a list gives each step's own evidence, and true gives the session's start", async () => {
    expect((await evaluate("toolCalls.filter(t, t.failed)")).occurrences).toEqual([
      { atMs: 3000, release: "v2", traceId: "t2", spanId: "b", seq: 3, summary: "book: no seats" },
    ]);
    expect((await evaluate("true")).occurrences).toMatchObject([{ atMs: 1000, release: "v1", seq: null }]);
    expect((await evaluate("[1, 2]")).occurrences).toMatchObject([{ summary: "1" }, { summary: "2" }]);
    expect((await evaluate("toolCalls.filter(t, false)")).status).toBe("no_match");
  });

  test.each([
    ["toolcalls.size() > 0", 'unknown field "toolcalls". Did you mean "toolCalls"?'],
    ["toolCalls.filter(t, t.faild)", 'unknown field "faild". Did you mean "failed"?'],
    ["toolCalls.filter(t, t.failed).exists(t, t.nmae == 'x')", 'Did you mean "name"?'],
    ["(toolCalls + toolCalls).exists(t, t.nmae == 'x')", 'Did you mean "name"?'],
    ["toolCalls.exists(t, has(t.argumnets.x))", 'Did you mean "arguments"?'],
    ["retrievals.exists(r, r.documents.exists(d, d.scor > 1))", 'Did you mean "score"?'],
    ["toolCalls.length > 1", "a list has no fields"],
    ["output", "must give true, false or a list"],
    ["toolCalls.map(t, t.failed)", "Use filter"],
    ["output == 5", "no such overload"],
    ['output.matches("(?<=a)(?=b)")', "RE2 syntax"],
    [String.raw`output.matches("\d")`, "raw string"],
    ['conforms(output, {"type": "objekt"})', "not a JSON Schema"],
    ["size(toolCalls) / size(messages) > 0.5", "drops the fraction"],
    ["partial and true", "CEL writes ==, &&"],
    ['output.includes("x")', "Text has contains"],
    ["output ==", "Unexpected token"],
  ])("%s is refused", async (rule, cause) => {
    await expect(compile(rule)).rejects.toMatchObject({
      path: ["detector", "rule"],
      message: expect.stringContaining(cause),
    });
  });

  test("the scope comes first, and must be a condition", async () => {
    expect((await evaluate("scores.y < 1", { scope: "'y' in scores" })).status).toBe("out_of_scope");
    expect((await evaluate("true", { scope: "scores.y < 1" })).reason).toMatch(/^The scope failed: No such key: y/);
    await expect(compile("true", { scope: "toolCalls" })).rejects.toThrow(/^scope: .*true or false/);
    await expect(compile("true", { replay: { expect: "outptu" } })).rejects.toThrow(/^replay.expect: unknown/);
  });

  const hundred = `[${Array.from({ length: 100 }, (_, index) => index)}]`;
  test.each([
    ["nested loops", `${`${hundred}.exists(x, `.repeat(8)}false${")".repeat(8)} || true`],
    ["a doubling list", `[[1]]${".map(x, x + x)".repeat(60)}`],
    ["a doubling text", `["a"]${".map(x, x + x)".repeat(60)}`],
  ])("%s end in an error, and the next rule runs", async (_, rule) => {
    expect(await evaluate(rule)).toMatchObject({ status: "error", reason: expect.stringContaining("too much work") });
    expect((await evaluate("toolCalls.exists(t, t.failed)")).status).toBe("match");
  });
});
