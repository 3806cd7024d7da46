/** Files that the release wrote into a user's repository, and a record that it left in Kafka. */
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { decodeRecord } from "../../src/stream/decode.js";
import { turns } from "../support/traffic.js";
import { current, released, type Version } from "./versions.js";

const DATASET = "datasets/apology.jsonl";
const SIGNAL = {
  id: "apology",
  name: "Apology",
  definition: "It says sorry.",
  detector: { rule: "output.contains('Sorry')" },
};
/** It says sorry to the questions that hold its argument. */
const AGENT = `
  const { messages } = JSON.parse(require("node:fs").readFileSync(0, "utf8")).input;
  const isBad = messages.at(-1).content.includes(process.argv[2]);
  console.log(JSON.stringify({ messages: [{ role: "assistant", content: isBad ? "Sorry, no." : "On its way." }] }));`;

const conversations = () =>
  turns(
    ...["tent", "stove", "tent pole"].map((item, index) => ({
      session: `chat-${index}`,
      user: `user-${index}`,
      atMs: Date.now() - 60_000 * (index + 1),
      question: `Where is my ${item}?`,
      answer: `Sorry, I lost the ${item}.`,
    })),
  );

describe("files of the release", () => {
  let folder: string;
  const read = (name: string) => readFileSync(join(folder, name), "utf8");
  const gate = async (version: Version) => (await version.run(["queue", "gate"], folder)).code;

  async function succeed(version: Version, ...args: string[]) {
    const result = await version.run(args, folder);
    expect(result).toMatchObject({ code: 0 });
    return result.stdout;
  }

  async function replayAndBuild(version: Version, failsOn: string, ...flags: string[]) {
    const command = `"${process.execPath}" agent.cjs ${failsOn}`;
    const { code } = await version.run(["replay", DATASET, "--command", command], folder);
    await succeed(version, "queue", "build", "--exit-code", String(code), ...flags);
    return JSON.parse(read("queue.json"));
  }

  const outcomesOf = (queue: { cases: Record<string, unknown>[] }) =>
    Object.fromEntries(queue.cases.map(({ id, name, status, signature }) => [id, { name, status, signature }]));
  let first: { cases: { id: string; status: string }[]; groups: { signature: string }[] };

  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "signals-upgrade-"));
    mkdirSync(join(folder, "signals"));
    writeFileSync(join(folder, "signals/apology.yaml"), JSON.stringify(SIGNAL));
    writeFileSync(join(folder, "agent.cjs"), AGENT);
    const server = await released.serve(folder);
    try {
      await server.call("POST /v1/traces", conversations());
      await server.call("POST /api/flush");
      await succeed(released, "promote", "apology", "--url", server.url);
    } finally {
      await server.stop();
    }
    first = await replayAndBuild(released, "tent");
  });

  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  test("a queue blocks until the release's disposition accepts it", async () => {
    expect(first).toMatchObject({ summary: { cases: 3, passed: 1, failed: 2 }, groups: [{ count: 2 }] });
    expect(await gate(current)).toBe(1);
    const until = new Date(Date.now() + 7 * 86_400_000).toISOString().slice(0, 10);
    const review = ["--until", until, "--reason", "The fix is in review."];
    await succeed(released, "queue", "dispose", first.groups[0]!.signature, "real-regression", ...review);
    expect([await gate(released), await gate(current)]).toEqual([0, 0]);
  });

  test("a replay report and its evidence make the same queue", async () => {
    await succeed(current, "queue", "build", "--exit-code", "1", "--out", "rebuilt");
    const rebuilt = JSON.parse(read("rebuilt/queue.json"));
    expect(rebuilt.groups).toMatchObject(first.groups);
    expect(outcomesOf(rebuilt)).toEqual(outcomesOf(first));
  });

  test("a dataset replays with the same ids and signatures, so its dispositions still hold", async () => {
    const dataset = read(DATASET);
    const again = await replayAndBuild(current, "tent", "--previous", "queue.json");
    expect(outcomesOf(again)).toEqual(outcomesOf(first));
    expect(again.groups).toMatchObject([{ signature: first.groups[0]!.signature, state: "persistent" }]);
    expect(await gate(current)).toBe(0);
    expect(read(DATASET)).toBe(dataset);
  });

  test("a failure that the dispositions do not cover blocks", async () => {
    await replayAndBuild(current, "Where", "--previous", "queue.json");
    expect(await gate(current)).toBe(1);
  });

  test("promoting again after the upgrade adds no second copy of a case", async () => {
    const dataset = read(DATASET);
    const server = await current.serve(folder);
    await succeed(current, "promote", "apology", "--url", server.url).finally(server.stop);
    expect(read(DATASET)).toBe(dataset);
  });

  test("a quarantined case is still set aside", async () => {
    const run = (status: string) => {
      const failureMessages = status === "failed" ? ["AssertionError: expected 1 to be 2"] : [];
      const assertionResults = [{ ancestorTitles: [], title: "greets", status, failureMessages, meta: {} }];
      const report = { testResults: [{ name: join(folder, "greeting.test.ts"), assertionResults }] };
      writeFileSync(join(folder, `${status}.json`), JSON.stringify(report));
      return `${status}.json`;
    };
    const build = ["queue", "build", "--report", run("passed"), run("failed"), "--exit-code", "0", "1"];
    await succeed(released, ...build);
    expect(await gate(current)).toBe(1);
    await succeed(released, "queue", "quarantine", "--flaky", "--reason", "It depends on the clock.");
    expect(await gate(current)).toBe(0);
  });
});

// test/cluster has the same on a real broker, which this suite cannot count on.
test("a Kafka record of the release is read whole", async () => {
  const modules = ["schemas/config/index", "collector/redaction/redactor", "collector/collector", "stream/encode"];
  const loaded = await Promise.all(modules.map((name) => released.load(`dist/${name}.js`)));
  const { Config, createRedactor, createCollector, encodeBatch } = Object.assign({}, ...loaded);
  const config = Config.parse({});
  const collector = createCollector({ config, redactor: createRedactor({ ...config.redaction, key: "k".repeat(16) }) });
  const body = Buffer.from(conversations());
  const batch = collector.collect({ kind: "traces", encoding: "json", body, receivedAtMs: 1000 });
  expect(batch.spans).toHaveLength(6);
  const [record] = encodeBatch(batch, 1_000_000);
  expect(decodeRecord(record)).toMatchObject(JSON.parse(JSON.stringify({ ...batch, messages: undefined })));
  expect(decodeRecord(record).messages).toEqual(batch.messages);
});
