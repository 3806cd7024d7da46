/** Two collectors, two detector workers, two alert workers and an API process. The tests run in order. */
import { execFile, execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { KafkaSettings } from "../../src/schemas/config/cluster.js";
import { MINUTE_MS } from "../../src/schemas/time.js";
import { encodeBatch } from "../../src/stream/encode.js";
import { createKafka } from "../../src/stream/kafka.js";
import { commitOffsets, positionsOf, unread } from "../../src/stream/offsets.js";
import { createProducer } from "../../src/stream/producer.js";
import { airlineCounts, loadAirline, loadKnownCounts, TEST_DATA } from "../support/airline.js";
import { runCli } from "../support/cli.js";
import { startPagerDuty, startWebhook } from "../support/mock-channels.js";
import { postOtlp, signalOf } from "../support/server.js";
import { type Cluster, inTurn, startCluster } from "./cluster.js";
import { eventually, isInstalled, ROOT } from "./servers/daemon.js";
import { silent, withAdmin } from "./servers/kafka.js";
import { requestOf, spansOf } from "./traffic.js";

const [webhook, pagerduty] = [await startWebhook(), await startPagerDuty()];
let cluster: Cluster;
let requests = 0;

/** Tries again, as an exporter does. */
const send = (body: string | Uint8Array) =>
  eventually("a collector to accept", () =>
    postOtlp(inTurn(cluster.roles.collector, requests++).url, body).then(() => true),
  );
const signals = (...args: string[]) => runCli([...args, "--url", cluster.url]);
const kafkaSettings = () => KafkaSettings.parse(cluster.config.kafka);
const kafka = () => createKafka({ settings: kafkaSettings(), log: silent });

beforeAll(async () => {
  const channels = {
    hook: { webhook: { url: webhook.url, secret: webhook.secret } },
    oncall: { pagerduty: { url: pagerduty.url, routingKey: pagerduty.routingKey } },
  };
  const settings = { quietPeriod: "1s", channels, owners: { team: ["hook", "oncall"] } };
  cluster = await startCluster({ name: "pipeline", servers: inject("servers"), settings });
});

afterAll(async () => {
  await Promise.all([cluster?.close(), webhook.close(), pagerduty.close()]);
});

test("every role becomes ready, and serves only its own routes", async () => {
  for (const { url } of cluster.all) await eventually(url, async () => (await fetch(`${url}/readyz`)).ok);
  expect((await fetch(`${cluster.roles.collector[0]?.url}/api/signals`)).status).toBe(404);
  await expect(postOtlp(cluster.roles.detector[0]?.url ?? "", "{}")).rejects.toThrow(/404/);
});

test("conversations whose counts are known give exactly those", async () => {
  const data = await loadKnownCounts();
  for (const signal of data.signals) await cluster.api.applySignal(signal);
  for (const body of data.requests(data.spans())) await send(body);
  await cluster.api.flush();
  expect(await airlineCounts(cluster.api, Object.keys(data.expected.signals))).toEqual(data.expected.signals);
});

test("an escalation opens one incident", async () => {
  const detector = { rule: 'toolCalls.exists(t, t.name == "refund")' };
  const scope = 'service == "support-agent"';
  await cluster.api.applySignal(signalOf({ id: "refunds", owner: "team", scope, detector, alert: { above: 0.25 } }));
  const atMs = (index: number) => Date.now() - 40 * MINUTE_MS + index * 8000;
  const turns = Array.from({ length: 300 }, (_, index) => ({
    session: `r${index}`,
    tool: "refund",
    atMs: atMs(index),
  }));
  await send(requestOf(turns.flatMap(spansOf)));
  // The workers alone get this far. Then flushes race with them.
  await eventually("the page", () => pagerduty.alerts.length);
  await Promise.all([cluster.api.flush(), cluster.api.flush()]);
  expect(await cluster.api.getSignal({ id: "refunds" })).toMatchObject({
    state: "escalating",
    incidents: [{ closedAt: null }],
  });
  expect(pagerduty.accepted).toHaveLength(1);
  expect(webhook.accepted).toHaveLength(1);
});

test("a record that can never be stored becomes a dead letter, and holds up no other", async () => {
  const span = { traceId: "ab".repeat(16), spanId: "cd".repeat(8), dialect: "genai", startMs: 1, endMs: 2 };
  const valuesOf = (fields: object) => {
    const spans = [{ ...span, name: "chat", kind: "model" as const, ...fields }];
    return encodeBatch({ receivedAtMs: Date.now(), spans, logs: [], messages: new Map(), rejected: {} }, 1e6);
  };
  const tooLongForAnIndex = valuesOf({ release: randomBytes(10_000).toString("hex") });
  const brokenRow = valuesOf({}).map((value) => String(value).replace('"name":"chat"', '"input":5'));
  const producer = createProducer(kafka(), kafkaSettings());
  for (const value of ["not a record", ...tooLongForAnIndex, ...brokenRow]) {
    await producer.send(cluster.config.kafka.topic, { value, partition: 0 });
  }
  await producer.close();
  expect((await signals("flush")).code).toBe(0);
  expect((await signals("dead-letters", "list")).stdout).toMatch(/not JSON.*\n.*index row.*\n.*\n\n3 dead letters/);

  const redriven = await signals("dead-letters", "redrive", "--discard-unreadable");
  expect(redriven.stdout).toContain("Redrove 2 records, and discarded 1.");
  await cluster.api.flush();
  expect((await cluster.api.listDeadLetters()).total).toBe(2);
});

test.runIf(isInstalled("kcat"))("no topic holds an email address that was sent", async () => {
  await send(requestOf(spansOf({ session: "mail", text: "Mark 4711: write to ann.lee@northwind.org" })));
  const { brokers, topic } = cluster.config.kafka;
  const dump = (name: string) =>
    promisify(execFile)("kcat", ["-Cqe", "-b", brokers, "-t", name], { maxBuffer: 2 ** 28 });
  const dumped = (await dump(topic)).stdout + (await dump(`${topic}.dead`)).stdout;
  expect(dumped).toMatch(/Mark 4711: write to \S+@/);

  const airline = TEST_DATA ? await loadAirline() : undefined;
  const raw = [...(airline?.requests(airline.spans()) ?? [])].join();
  const sent = new Set([
    "ann.lee@northwind.org",
    ...(raw.match(/[a-z]{1,20}\.[a-z]{1,20}\d{1,6}@example\.com/g) ?? []),
  ]);
  if (airline) expect(sent.size).toBeGreaterThan(20);
  expect([...sent].filter((address) => dumped.includes(address))).toEqual([]);
});

test("reading Kafka again from the start changes no count and pages nobody", async () => {
  const { api, roles, config } = cluster;
  const { brokers, topic, group } = config.kafka;
  const positions = () => withAdmin(brokers, (admin) => positionsOf(admin, topic, group));
  async function state() {
    await api.flush();
    const counts = (await api.listSignals()).signals.map(({ window, series, ...rest }) => rest);
    return { counts, pages: [webhook.accepted.length, pagerduty.accepted.length] };
  }
  // One replayed occurrence, if it were taken for news, would reopen this signal.
  await api.resolveSignal({ id: "refunds" });
  const before = await state();

  expect(await Promise.all(roles.detector.map((worker) => worker.stop("SIGTERM")))).toEqual([0, 0]);
  const partitions = (await positions()).map(({ partition }) => ({ partition, offset: "0" }));
  await commitOffsets(kafka(), { groupId: group, topic, partitions });
  const rewound = await positions();
  expect(rewound.map(({ next }) => next)).toEqual([0, 0, 0, 0]);
  await Promise.all(roles.detector.map((worker) => worker.start()));

  expect(await state()).toEqual(before);
  expect(unread(await positions(), rewound)).toBe(0);
});

test("the metrics have each figure that the Prometheus rules use", async () => {
  const scrape = async ({ url }: { url: string }) => (await fetch(`${url}/metrics`)).text();
  expect(await scrape(inTurn(cluster.roles.collector, 0))).toMatch(/^signals_exports_total{status="200"} \d/m);
  const text = await eventually("a full scrape", async () => {
    const scraped = await scrape(cluster);
    return !/^signals_dependency_up.* 0$/m.test(scraped) && scraped;
  });
  expect(text).toMatch(/^signals_dead_letters [1-9]/m);
  expect(text).toContain("\nsignals_kafka_lag_records 0\n");
  const rules = readFileSync(join(ROOT, "deploy/prometheus/rules.yaml"), "utf8");
  const missing = [...new Set(rules.match(/signals_\w+/g))].filter((name) => !text.includes(`# TYPE ${name} `));
  expect(missing).toEqual([]);
  if (isInstalled("promtool")) execFileSync("promtool", ["check", "metrics"], { input: text });
});

test("each role shuts down cleanly on SIGTERM", async () => {
  expect(await Promise.all(cluster.all.map((one) => one.stop("SIGTERM")))).toEqual(cluster.all.map(() => 0));
});
