/** The recorded airline conversations. They are not ours to commit, so tests skip without SIGNALS_TEST_DATA. */
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Client } from "../../src/client/client.js";
import { loadSignalFiles } from "../../src/signal-files/read.js";
import { loadGenerated } from "./generated.js";

export const TEST_DATA = process.env.SIGNALS_TEST_DATA && resolve(process.env.SIGNALS_TEST_DATA);

export async function loadAirline() {
  if (!TEST_DATA) throw new Error("SIGNALS_TEST_DATA is not set.");
  const tool = (name: string) => import(pathToFileURL(join(TEST_DATA, "tools", name)).href);
  const { airlineSpans, batches } = await tool("airline.mjs");
  const { encodeProtobuf, encodeJson } = await tool("otlp.mjs");
  const signalsFolder = join(TEST_DATA, "data/tau-airline/signals");
  return {
    signalsFolder,
    signals: (await loadSignalFiles([signalsFolder])).map((file) => file.definition),
    expected: JSON.parse(readFileSync(join(TEST_DATA, "data/tau-airline/expected.json"), "utf8")),
    spans: (options?: { copies?: number; endMs?: number }): Iterable<object> => airlineSpans(options),
    /** OTLP request bodies. */
    *requests(spans: Iterable<object>, size = 512): Generator<Buffer> {
      for (const batch of batches(spans, size)) yield encodeProtobuf(batch);
    },
    encodeJson: encodeJson as (spans: object[]) => string,
  };
}

/** Conversations whose counts are known: the airline's where that data is, and generated ones elsewhere. */
export const loadKnownCounts = () => (TEST_DATA ? loadAirline() : loadGenerated());

/** Each signal's counts, in the form of `expected.signals`. */
export async function airlineCounts(api: Client, ids: string[]) {
  const counts: Record<string, unknown> = {};
  for (const id of ids) {
    const { sessions, occurrences, users, slices } = await api.getSignal({ id });
    counts[id] = {
      eligible: sessions.eligible,
      matched: sessions.matched,
      occurrences,
      eligibleUsers: users.eligible,
      affectedUsers: users.affected,
      matchedByRelease: Object.fromEntries(slices.map((slice) => [slice.key, slice.matched])),
    };
  }
  return counts;
}
