import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { FailureGroup } from "../../src/schemas/api/discovery.js";
import { MINUTE_MS } from "../../src/schemas/time.js";
import { parseSignalText } from "../../src/signal-files/read.js";
import { loadAirline, TEST_DATA } from "../support/airline.js";
import { runCli } from "../support/cli.js";
import { signalOf, startTestServer, type TestServer, tempFolder } from "../support/server.js";
import { turns } from "../support/traffic.js";

let server: TestServer;
const atMs = Date.now() - MINUTE_MS;

const hasLocalModel = (createRequire(import.meta.url).resolve.paths("x") ?? []).some((folder) =>
  existsSync(join(folder, "@huggingface/transformers")),
);

async function complain(topics: Record<string, string[]>, scores: Record<string, number> = { thumbs: 0 }) {
  for (const [topic, questions] of Object.entries(topics)) {
    for (const [index, question] of questions.entries()) {
      const session = `${topic}-${index}`;
      await server.send(turns({ session, user: session, question, answer: "Sorry, I cannot help with that.", atMs }));
      await server.api.scoreSession({ id: session, scores });
    }
  }
  await server.api.flush();
}

const topicsOf = ({ examples }: FailureGroup) => [...new Set(examples.map(({ sessionId }) => sessionId.split("-")[0]))];
const meaningGroups = async () => (await server.api.discover()).groups.filter((group) => group.by === "meaning");

describe.skipIf(!TEST_DATA)("the airline conversations, with no signals", () => {
  beforeAll(async () => {
    // With no score named, nothing is embedded.
    server = await startTestServer({ config: { discovery: { scores: {} } } });
    const airline = await loadAirline();
    for (const body of airline.requests(airline.spans())) await server.send(body);
    await server.api.flush();
  });
  afterAll(() => server.close());

  test("the payment errors are one group, and two causes in one tool are two", async () => {
    const { groups } = await server.api.discover();
    const about = (words: string) => groups.filter(({ examples }) => examples.some(({ text }) => text.includes(words)));
    expect(about("does not add up")).toMatchObject([{ occurrences: 24, sessions: 13 }]);
    const [seats, dates] = [about("not enough seats"), about("not available on date")];
    expect(Math.min(seats.length, dates.length)).toBeGreaterThan(0);
    expect(seats.filter((group) => dates.includes(group))).toEqual([]);
    expect((await server.api.listSignals()).signals).toEqual([]);
  });

  test("each draft matches exactly its group, and covers it once applied", async () => {
    const { groups } = await server.api.discover();
    for (const { draft, occurrences, sessions } of groups) {
      const preview = await server.api.previewSignal({ yaml: draft.yaml });
      expect([draft.id, preview.occurrences, preview.sessions.matched]).toEqual([draft.id, occurrences, sessions]);
    }
    const [first, ...rest] = groups;
    await server.api.applySignal(await parseSignalText(first?.draft.yaml ?? ""));
    expect(await server.api.discover()).toMatchObject({ covered: first?.occurrences, groups: rest });
  });
});

describe("with an embeddings endpoint", () => {
  const WORDS = ["refund", "password", "delivery"];
  const embedded: string[] = [];
  let isDown = false;
  let isHung = false;
  const endpoint = createServer(async (request, response) => {
    const { input } = (await json(request)) as { input: string[] };
    if (isHung) return;
    const isRefused = isDown || request.headers.authorization !== "Bearer the-key-of-the-endpoint";
    if (!isRefused) embedded.push(...input);
    const data = input.map((text, index) => ({
      index,
      embedding: WORDS.map((word) => 3 * Number(text.includes(word))),
    }));
    response.writeHead(isRefused ? 401 : 200, { "content-type": "application/json" });
    response.end(
      JSON.stringify(
        isRefused ? { error: { message: `Bad ${request.headers.authorization}` } } : { data: data.reverse() },
      ),
    );
  });

  beforeAll(async () => {
    await once(endpoint.listen(0, "127.0.0.1"), "listening");
    const baseUrl = `http://127.0.0.1:${(endpoint.address() as AddressInfo).port}/v1`;
    server = await startTestServer({
      config: { discovery: { embeddings: { baseUrl, apiKey: "the-key-of-the-endpoint", timeout: "3s" } } },
    });
    const failing = (session: string, error: string) => ({ session, tools: [error], answer: "Sorry.", atMs });
    const odd = 'It said "no" \\ to {order}: #4 \u001b[31m';
    await server.send(
      turns(failing("a", "Timeout after 31 ms"), failing("b", "Timeout after 5 ms"), failing("c", odd)),
    );
    await complain({ refund: ["a refund", "my refund"], lone: ["the delivery"] });
    await complain({ login: ["a password", "my password", "no password"] }, { stars: 2 });
    await complain({ happy: ["good refund"] }, { stars: 5, thumbs: 1 });
  });
  afterAll(async () => {
    await server.close();
    endpoint.close();
  });

  test("a failing endpoint costs only the groups by meaning, and its key is not shown", async () => {
    isDown = true;
    const { groups, meaning } = await server.api.discover();
    isDown = false;
    expect(groups.map(({ by, sessions }) => [by, sessions])).toEqual([
      ["signature", 2],
      ["signature", 1],
    ]);
    expect(meaning).toMatchObject({
      sessions: 6,
      ungrouped: 6,
      problem: expect.stringMatching(/401 Bad Bearer \[secret]/),
    });
  });

  test("an endpoint that hangs is given up on, and is not needed for the groups of errors", async () => {
    isHung = true;
    const quick = await server.api.discover({ meaning: false });
    const { groups, meaning } = await server.api.discover();
    isHung = false;
    expect([quick.groups, quick.meaning.problem]).toEqual([groups, null]);
    expect(meaning.problem).toContain("no answer in 3s");
  });

  test("poor scores on either scale are grouped, and each text is embedded once", async () => {
    expect((await meaningGroups()).map((group) => [topicsOf(group), group.users])).toEqual([
      [["login"], 3],
      [["refund"], 2],
    ]);
    expect((await server.api.discover()).meaning).toMatchObject({ sessions: 6, ungrouped: 1, problem: null });
    expect(embedded).toHaveLength(6);
    expect(await server.api.discover({ limit: 2 })).toMatchObject({ examined: 2, limited: true });
  });

  test("one command writes a draft that is a valid signal file, and overwrites nothing", async () => {
    const cwd = tempFolder();
    const run = (...flags: string[]) => runCli(["discover", "--url", server.url, ...flags], { cwd });
    const { groups } = await server.api.discover();
    const [{ id, draft }] = groups as [FailureGroup];
    expect((await run()).stdout).toContain(`signals discover --draft ${id}`);
    expect((await run("--draft", id)).code).toBe(0);
    expect(readFileSync(join(cwd, "drafts", `${draft.id}.yaml`), "utf8")).toBe(draft.yaml);
    expect([(await run("--draft", id)).code, (await run("--draft", "none")).code]).toEqual([2, 2]);
    rmSync(cwd, { recursive: true });
    for (const group of groups) {
      expect((await parseSignalText(group.draft.yaml)).id).toBe(group.draft.id);
      if (group.by === "meaning") continue;
      expect((await server.api.previewSignal({ yaml: group.draft.yaml })).occurrences).toBe(group.occurrences);
    }
  });

  test("a rule covers an error only if its match depends on that error", async () => {
    const errors = async (all = false) =>
      (await server.api.discover({ all })).groups.filter(({ by }) => by === "signature");
    await server.api.applySignal(signalOf({ id: "unrelated", detector: { rule: 'output == "Sorry."' } }));
    expect(await errors()).toHaveLength(2);
    const rule = 'toolCalls.exists(t, t.error.contains("Timeout"))';
    await server.api.applySignal(signalOf({ id: "timeout", detector: { rule } }));
    await server.api.ignoreSignal({ id: "timeout" });
    expect(await errors()).toMatchObject([{ examples: [{ sessionId: "c" }] }]);
    expect(await errors(true)).toHaveLength(2);
  });
});

describe("with no endpoint", () => {
  beforeAll(async () => {
    server = await startTestServer();
    await complain({
      refund: [
        "I want my money back for this order.",
        "Please refund what I paid.",
        "How do I get reimbursed for my purchase?",
      ],
      login: ["I forgot my password.", "I am locked out and can't sign in.", "My account login does not work."],
      parcel: ["My package never arrived.", "Where is my delivery? It is late.", "The shipment still has not come."],
    });
  });
  afterAll(() => server.close());

  test.skipIf(!hasLocalModel)("the local model groups requests that share a meaning and few words", async () => {
    expect((await server.api.discover()).meaning).toMatchObject({ model: "Xenova/all-MiniLM-L6-v2", problem: null });
    const groups = (await meaningGroups()).map((group) => `${topicsOf(group)} ${group.sessions}`);
    expect(groups.sort()).toEqual(["login 3", "parcel 3", "refund 3"]);
  });

  test.skipIf(hasLocalModel)("without the local model, it says how to get one", async () => {
    expect((await server.api.discover()).meaning.problem).toContain("npm install --ignore-scripts @huggingface");
  });
});
