/** The publisher and the consumer on a real broker, with a sink that the test controls. */
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, inject, onTestFinished, test } from "vitest";
import { KafkaSettings } from "../../src/schemas/config/cluster.js";
import { UnavailableError } from "../../src/schemas/errors.js";
import type { Batch, Sink } from "../../src/schemas/records.js";
import { createBacklog } from "../../src/stream/backlog.js";
import { startConsumer } from "../../src/stream/consumer.js";
import { createDeadLetters } from "../../src/stream/dead-letters.js";
import { createPublisher } from "../../src/stream/publisher.js";
import { eventually, freePort, uniqueName } from "./servers/daemon.js";
import { silent, withAdmin } from "./servers/kafka.js";

const { brokers } = inject("servers").kafka;

function batchOf(name: string, texts: string[] = []): Batch {
  const messages = new Map(texts.map((text, index) => [`m${index}`, JSON.stringify(text)]));
  const ids = { traceId: "ab".repeat(16), spanId: "cd".repeat(8), input: [...messages.keys()] };
  const span = { ...ids, name, dialect: "genai", kind: "model", startMs: 1, endMs: 2 } as const;
  return { receivedAtMs: 5, spans: [span], logs: [], messages, rejected: {} };
}

function openStream(overrides: object = {}) {
  const name = uniqueName();
  const settings = KafkaSettings.parse({ brokers, topic: name, group: name, partitions: 1, ...overrides });
  const options = { settings, log: silent };
  function closing<Part extends { close(): Promise<void> }>(part: Part) {
    onTestFinished(part.close);
    return part;
  }
  return {
    settings,
    publish: closing(createPublisher(options)).publish,
    backlog: closing(createBacklog(options)),
    deadLetters: closing(createDeadLetters(options)),
    consume: (sink: Sink) => closing(startConsumer({ ...options, sink })),
  };
}

const incompressible = (bytes: number) => randomBytes(bytes / 2).toString("hex");

test("carries a context several times the broker's limit without loss", async () => {
  const { publish, consume, backlog } = openStream();
  const batch = batchOf(
    "long",
    Array.from({ length: 10 }, () => incompressible(600_000)),
  );
  await publish(batch);
  const received: Batch[] = [];
  consume(async (piece) => void received.push(piece));
  await backlog.drained();
  expect(new Map(received.flatMap((piece) => [...piece.messages]))).toEqual(batch.messages);
});

test("commits nothing and buries nothing while the sink is down, and another worker takes over", async () => {
  const { publish, consume, backlog, deadLetters } = openStream();
  await publish(batchOf("waiting"));
  let attempts = 0;
  const failing = consume(async () => {
    attempts++;
    throw new UnavailableError("down");
  });
  await eventually("five attempts", () => attempts >= 5);
  await failing.close();
  expect(await backlog.lag()).toMatchObject({ records: 1, storedThroughMs: 0 });
  expect(await deadLetters.count()).toBe(0);

  const names: unknown[] = [];
  consume(async ({ spans }) => void names.push(spans[0]?.name));
  await backlog.drained();
  expect(names).toEqual(["waiting"]);
  expect(await backlog.lag()).toMatchObject({ records: 0, ageMs: 0 });
});

test("keeps its partitions through a write that outlasts the session", async () => {
  const { publish, consume, backlog, settings } = openStream({ sessionTimeout: "6s" });
  const members = () =>
    withAdmin(brokers, async (admin) => (await admin.describeGroups([settings.group])).groups[0]?.members);
  await publish(batchOf("slow"));
  const seen: unknown[] = [];
  consume(async () => {
    seen.push(await members());
    await sleep(8000);
    seen.push(await members());
  });
  await backlog.drained();
  expect(seen[0]).toHaveLength(1);
  expect(seen).toEqual([seen[0], seen[0]]);
});

test("buries only the record that cannot be stored, and redrives it once the cause is mended", async () => {
  const { publish, consume, backlog, deadLetters } = openStream();
  for (const name of ["before", "bad", "after"]) await publish(batchOf(name));
  const stored = new Set<unknown>();
  let isMended = false;
  consume(async ({ spans }) => {
    if (spans[0]?.name === "bad" && !isMended) throw new Error("a value is too long");
    stored.add(spans[0]?.name);
  });
  await backlog.drained();
  expect([...stored]).toEqual(["before", "after"]);
  const letter = { reason: "a value is too long", source: { offset: 1 }, spans: 1, traceIds: ["ab".repeat(16)] };
  expect(await deadLetters.list(10)).toMatchObject({ total: 1, deadLetters: [letter] });

  isMended = true;
  expect(await deadLetters.redrive(true)).toEqual({ redriven: 1, discarded: 0 });
  await backlog.drained();
  expect(stored).toContain("bad");
  expect(await deadLetters.list(10)).toEqual({ total: 0, deadLetters: [] });
});

test("names the setting when the topic's limit is below the record size", async () => {
  const { publish, settings } = openStream();
  const configEntries = [{ name: "max.message.bytes", value: "10000" }];
  const topics = [{ topic: settings.topic, numPartitions: 1, configEntries }];
  await withAdmin(brokers, (admin) => admin.createTopics({ topics, waitForLeaders: false }));
  await expect(publish(batchOf("large", [incompressible(200_000)]))).rejects.toThrow(/max\.message\.bytes/);
});

test("asks the sender to try again when no broker answers", async () => {
  const { publish } = openStream({ brokers: `127.0.0.1:${await freePort()}` });
  await expect(publish(batchOf("lost"))).rejects.toThrow(UnavailableError);
});
