/** Each signal's counts. They are gauges over a window, since a late span or an erasure can lower any of them. */
import type { Pipeline } from "../../ingest/pipeline.js";
import { durationMs } from "../../schemas/time.js";
import { activeSignals, detectorOf, stateOf } from "../../signal-store/signals/signals.js";
import { readTotals } from "../../warehouse/totals.js";
import { labelled, type Reading } from "./readings.js";

const WINDOWS = ["1h", "24h"];

const COUNTS = {
  evaluated: "Sessions that a signal's current detector decided.",
  matched: "Sessions that it matched.",
  errors: "Sessions that it failed on.",
  pending: "Sessions that wait for its judge.",
} as const;

export async function signalReadings({ store, warehouse, now }: Pipeline): Promise<Reading[]> {
  const [signals, nowMs] = [await activeSignals(store.db), now()];
  if (!signals.length) return [];
  const idOfKey = new Map(signals.map(({ key, id }) => [key, id]));
  const counted = await Promise.all(
    WINDOWS.map(async (name) => {
      const stepMs = durationMs(name);
      const window = { fromMs: nowMs - stepMs, toMs: nowMs + 1 };
      const totals = await readTotals(warehouse, signals.map(detectorOf), { window, stepMs });
      return totals.map(({ signalKey, sessions }) => ({ sessions, labels: [idOfKey.get(signalKey) ?? "", name] }));
    }),
  );
  const counts = (["evaluated", "matched", "errors", "pending"] as const).map(
    (count): Reading => ({
      name: `signal_${count}`,
      help: COUNTS[count],
      labelNames: ["signal", "window"],
      samples: counted.flat().map(({ sessions, labels }) => [sessions[count], ...labels]),
    }),
  );
  const firing = signals.map(({ id, incidentId }): [string, number] => [id, Number(incidentId !== null)]);
  return [
    ...counts,
    labelled("signal_firing", "1 while a signal's alert fires.", "signal", firing),
    {
      name: "signal_state",
      help: "1 for the state that a signal is in.",
      labelNames: ["signal", "state"],
      samples: signals.map((signal) => [1, signal.id, stateOf(signal, nowMs)]),
    },
  ];
}
