/** Reads and alert passes on a month of verdicts. */

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { createAlertWorker } from "../../src/alerts/worker.js";
import { openEmbeddedWarehouse } from "../../src/warehouse/embedded.js";
import { migrateWarehouse } from "../../src/warehouse/migrations.js";
import { signalOf, startTestServer } from "../../test/support/server.js";
import { TOOL_ERROR, turns } from "../../test/support/traffic.js";
import { secondsOf } from "./measure.js";
import { clearData, dataOf } from "./product.js";
import { seededSignalId, seedVerdicts } from "./seed-verdicts.js";

export const SIGNALS = 50;

/** In seconds. The first of each comes straight after a start, with nothing cached. */
export type ReadTimes = Record<"list" | "list with users" | "signal" | "alert pass", number[]>;

export async function seedFolder(folder: string, sessions: number): Promise<void> {
  clearData(folder);
  const warehouse = await openEmbeddedWarehouse(join(dataOf(folder), "warehouse"));
  await migrateWarehouse(warehouse);
  await seedVerdicts(warehouse, { signals: SIGNALS, sessions, nowMs: Date.now() });
  await warehouse.close();
}

export async function timeReads(folder: string, sessions: number, runs: number): Promise<ReadTimes> {
  const signals = Array.from({ length: SIGNALS }, (_, index) =>
    signalOf({ id: seededSignalId(index), detector: TOOL_ERROR }),
  );
  const { api, context, send, close } = await startTestServer({ dataDir: dataOf(folder), signals });
  const times: ReadTimes = { list: [], "list with users": [], signal: [], "alert pass": [] };
  const worker = createAlertWorker(context);
  try {
    for (let run = 0; run < runs; run++) {
      times["alert pass"].push(await secondsOf(() => worker.pass({ flushed: true })));
      // New verdicts arrive between reads, as on a live server.
      await send(turns({ session: randomUUID(), atMs: Date.now() - 1000 }));
      await api.flush();
      const check = (signal): void => {
        const { evaluated } = signal.sessions;
        if (evaluated < sessions + run + 1) throw new Error(`Counted ${evaluated} sessions.`);
      };
      const list = (users: boolean): Promise<number> =>
        secondsOf(async () => (await api.listSignals({ users })).signals.forEach(check));
      times.list.push(await list(false));
      times["list with users"].push(await list(true));
      times.signal.push(await secondsOf(async () => check(await api.getSignal({ id: seededSignalId(run) }))));
    }
  } finally {
    await close();
  }
  return times;
}
