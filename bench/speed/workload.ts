import { deepStrictEqual } from "node:assert";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../../src/client/client.js";
import { Traffic } from "../../src/demo/traffic.js";
import type { SignalDefinition } from "../../src/schemas/signal.js";
import { airlineCounts, loadAirline, TEST_DATA } from "../../test/support/airline.js";
import { toProtobuf } from "../../test/support/otlp.js";
import { benchmarkSignals } from "./signals.js";

/** OTLP protobuf requests, kept in files so that their size costs the sender no memory. */
export interface Workload {
  files: string[];
  bytes: number;
  spans: number;
  sessions: number;
  signals: SignalDefinition[];
  /** Throws unless the server's counts are right. */
  check(api: Client): Promise<void>;
}

export const WORKLOAD_NAME = TEST_DATA
  ? "the airline conversations"
  : "the demo's traffic, as SIGNALS_TEST_DATA is not set";

export async function writeWorkload(folder: string, copies: number): Promise<Workload> {
  mkdirSync(folder, { recursive: true });
  const total = { files: [] as string[], bytes: 0, spans: 0, sessions: 0 };
  function keep(body: Buffer): void {
    const file = join(folder, `${total.files.length}.pb`);
    writeFileSync(file, body);
    total.files.push(file);
    total.bytes += body.length;
  }

  const airline = TEST_DATA ? await loadAirline() : undefined;
  if (airline) {
    for (const body of airline.requests(airline.spans({ copies }))) keep(body);
    total.spans = airline.expected.spans * copies;
    total.sessions = airline.expected.sessions * copies;
  } else {
    for await (const request of new Traffic({ endMs: Date.now(), sessionsPerDay: 50 * copies }).requests()) {
      keep(toProtobuf(JSON.parse(request.body)));
      total.spans += request.spans;
      total.sessions += request.sessions;
    }
  }

  const signals = benchmarkSignals(airline?.signals ?? []);
  async function check(api: Client): Promise<void> {
    const counted = (await api.listSignals()).signals.map(({ sessions }) => [sessions.seen, sessions.errors]);
    deepStrictEqual(counted, Array(signals.length).fill([total.sessions, 0]));
    const times = (_key: string, value: unknown): unknown => (typeof value === "number" ? value * copies : value);
    const expected = JSON.parse(JSON.stringify(airline?.expected.signals ?? {}), times);
    deepStrictEqual(await airlineCounts(api, Object.keys(expected)), expected);
  }
  return { ...total, signals, check };
}
