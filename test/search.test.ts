import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DAY_MS, MINUTE_MS } from "../src/schemas/time.js";
import { createIndexer } from "../src/search/indexer.js";
import { runCli } from "./support/cli.js";
import { signalOf, startTestServer, type TestServer } from "./support/server.js";
import { TOOL_ERROR, type Turn, turn, turns } from "./support/traffic.js";

const NOW_MS = Date.now();
const FORMULA = '=HYPERLINK("http://example.com","x"); café';

/** 130 sessions that end in pairs at the same millisecond, so that a page can end between two equals. */
const crowd = Array.from(
  { length: 130 },
  (_, n): Turn => ({
    session: `crowd-${n}`,
    atMs: NOW_MS - DAY_MS - (n >> 1) * 7 * MINUTE_MS,
    user: `u${n % 10}`,
    environment: "production",
    release: "1.0",
    tools: [n % 13 ? null : "the shelf is locked"],
  }),
);

const few = (
  [
    { session: "german", question: "Ich wohne in der GROẞEN Straße,\n  Köln", user: "Ada@Example.com", release: "2.0" },
    { session: "greek", question: "Ο ΔΡΌΜΟΣ είναι κλειστός", model: "gpt-4o-2024-08-06" },
    { session: "japanese", question: "注文が届きません。ＡＢＣ 100%_\\", service: "desk" },
    { session: "mail", question: "I don’t get mail at bob@example.com any more" },
    { session: "twin", environment: "staging", question: "About ORD-4711", answer: "state: held, tries: 2" },
    { session: "twin", environment: "production" },
    { session: "007", question: ` ${FORMULA}`, user: "@cmd" },
  ] as Omit<Turn, "atMs">[]
).map((one, n): Turn => ({ ...one, atMs: NOW_MS - (n + 1) * MINUTE_MS }));

let server: TestServer;
type Query = Parameters<TestServer["api"]["listSessions"]>[0];
const find = async (query: Query) => (await server.api.listSessions(query)).sessions;
const ids = async (query: Query) => (await find(query)).map(({ id }) => id);

async function pages(query: Query) {
  const all = [await server.api.listSessions(query)];
  for (let cursor = all[0].nextCursor; cursor; cursor = all.at(-1)!.nextCursor) {
    all.push(await server.api.listSessions({ ...query, cursor }));
  }
  return all;
}

beforeAll(async () => {
  server = await startTestServer({
    signals: [
      signalOf({ id: "tool-error", detector: TOOL_ERROR }),
      signalOf({ id: "cost", detector: { metric: "costUsd" } }),
    ],
    config: { redaction: { hashUserIds: true, patterns: ["ORD-\\d+"] } },
  });
  await server.send(turns(...crowd, ...few));
  await server.api.scoreSession({ id: "greek", scores: { helpful: 0.2 }, comment: "Utterly useless" });
  await server.api.scoreSession({ id: "mail", scores: { helpful: 1 } });
  await server.api.flush();
});
afterAll(() => server?.close());

test("lists every session once, newest first, whatever the size of a page", async () => {
  const all = await find({ limit: 1000 });
  expect(all).toHaveLength(137);
  expect(all.map(({ endedAt }) => endedAt)).toEqual(
    all
      .map(({ endedAt }) => endedAt)
      .sort()
      .reverse(),
  );
  expect((await pages({ limit: 10 })).flatMap(({ sessions }) => sessions)).toEqual(all);
  expect(await pages({ limit: 137 })).toHaveLength(1);
});

test.for<[Query, string[]]>([
  [{ user: "Ada@Example.com" }, ["german"]],
  [{ user: "nobody" }, []],
  [{ id: "twin" }, ["twin", "twin"]],
  [{ id: "twin", environment: "staging" }, ["twin"]],
  [{ id: turn(few[1])[0].traceId.toUpperCase() }, ["greek"]],
  [{ service: "desk" }, ["japanese"]],
  [{ release: "2.0" }, ["german"]],
  [{ model: "gpt-4o" }, ["greek"]],
  [{ tool: "lookup", since: "1h" }, []],
  [{ since: "150s" }, ["german", "greek"]],
  [{ score: "helpful" }, ["greek", "mail"]],
  [{ score: "helpful < 0.5" }, ["greek"]],
  [{ signal: "tool-error", user: "u3" }, ["crowd-13"]],
  [{ signal: "tool-error", verdict: "no_match", since: "90s" }, ["german"]],
  [{ text: "SHELF is", user: "u6" }, ["crowd-26"]],
  [{ text: "about ord-4711" }, ["twin"]],
  [{ text: '{"state":"held", "tries": 2}' }, ["twin"]],
  [{ text: "' OR 1=1 --" }, []],
])("filters by %j", async ([query, expected]) => {
  expect(await ids(query)).toEqual(expected);
});

test.for([
  ["grossen strasse, köln", "german", "GROẞEN Straße, Köln"],
  ["δρόμος", "greek", "ΔΡΌΜΟΣ"],
  ["ΕΙΝΑΙ ΚΛΕΙΣΤΟΣ", "greek", "είναι κλειστός"],
  ["届きません。abc 100%_\\", "japanese", "届きません。ＡＢＣ 100%_\\"],
  ["don't get", "mail", "don’t get"],
  ["utterly", "greek", "Utterly"],
])("finds the phrase %s, and shows it as it was written", async ([text, id, written]) => {
  expect(await find({ text })).toMatchObject([{ id, matches: [{ text: written }] }]);
});

test("looks a phrase and a user up by their pseudonyms, and by the key that a row gives", async () => {
  const [found] = await find({ text: "mail at Bob@example.com" });
  expect(found.id).toBe("mail");
  expect(JSON.stringify(found)).not.toMatch(/bob@/i);
  const [{ userId, sessionKey }] = await find({ id: "german" });
  expect(userId).toMatch(/^redacted_/);
  expect([await ids({ user: userId }), await ids({ id: sessionKey })]).toEqual([["german"], ["german"]]);
});

test("a CEL search goes on from where its time ran out, and counts the sessions that it failed on", async () => {
  const all = await pages({ where: "toolCalls.filter(t, t.failed)", within: "1ms" });
  expect(all.map(({ progress }) => [progress!.read, progress!.total])).toEqual([
    [50, 137],
    [100, 137],
    [137, 137],
  ]);
  const found = all.flatMap(({ sessions }) => sessions);
  expect(found.map(({ id }) => id)).toEqual(await ids({ signal: "tool-error" }));
  expect(found[0].matches).toMatchObject([{ text: "lookup: the shelf is locked" }]);
  expect(
    (await pages({ where: "toolCalls.exists(t, t.failed)", limit: 3 })).map(({ sessions }) => sessions.length),
  ).toEqual([3, 3, 3, 1]);

  expect(await server.api.listSessions({ where: "scores.helpful < 0.5" })).toMatchObject({
    sessions: [{ id: "greek" }],
    progress: { errors: 135, firstError: expect.stringContaining("No such key") },
  });
});

test.for<[Query, RegExp]>([
  [{ where: "toolCals.size() > 0" }, /^where: .*toolCals/s],
  [{ score: "helpful<low" }, /such as helpful<0.5/],
  [{ signal: "nothing" }, /no signal "nothing"/],
  [{ signal: "cost" }, /costUsd > LIMIT/],
  [{ verdict: "error" }, /name the signal/],
  [{ cursor: "page-2" }, /nextCursor/],
])("refuses %j", async ([query, message]) => {
  await expect(find(query)).rejects.toThrow(message);
});

test("the command and the route write CSV whose cells stay text", async () => {
  const { stdout } = await runCli(["sessions", "--url", server.url, "--all", "--format", "csv"]);
  const response = await fetch(`${server.url}/api/sessions?format=csv&limit=1000`);
  expect(await response.text()).toBe(stdout);
  const rows = parse(stdout, { columns: true });
  expect(rows).toHaveLength(137);
  expect(rows[6]).toMatchObject({ id: "'007", opening: `'${FORMULA}` });

  const table = await runCli(["sessions", "--url", server.url, "--text", "SHELF", "--limit", "2"]);
  expect(table.stdout).toMatch(/crowd-0 .* tool-error +tool lookup: the «shelf» is locked/);
  expect(table.stderr).toContain("--cursor");
});

test("offers the values that the filters can take", async () => {
  const { environments, tools, scores } = await server.api.listFilterValues();
  expect([environments.sort(), tools, scores]).toEqual([["production", "staging"], ["lookup"], ["helpful"]]);
});

test("says when text is missing from the index, and indexes it", async () => {
  await server.context.warehouse.command("TRUNCATE TABLE texts");
  expect(await server.api.listSessions({ text: "köln" })).toMatchObject({
    sessions: [],
    notes: [expect.stringContaining("137 sessions was not searched")],
  });
  await createIndexer(server.context)();
  expect(await server.api.listSessions({ text: "köln" })).toMatchObject({ sessions: [{ id: "german" }], notes: [] });
});

test("finds nothing of an erased user", async () => {
  await server.api.forget({ user: "Ada@Example.com" });
  expect([await ids({ text: "köln" }), await ids({ user: "Ada@Example.com" })]).toEqual([[], []]);
  expect(await server.context.warehouse.select("SELECT 1 FROM texts WHERE text LIKE '%köln%'")).toEqual([]);
});
