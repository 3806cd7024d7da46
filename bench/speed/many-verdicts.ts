/** Reads and alert passes on a month of verdicts. */
import { join } from "node:path";
import { openEmbeddedWarehouse } from "../../src/warehouse/embedded.js";
import { migrateWarehouse } from "../../src/warehouse/migrations.js";
import { signalOf, startTestServer } from "../../test/support/server.js";
import { TOOL_ERROR, turns } from "../../test/support/traffic.js";
import { secondsOf } from "./measure.js";
import { clearData, dataOf } from "./product.js";
import { seededSignalId, seedVerdicts } from "./seed-verdicts.js";

const SIGNALS = 50;
const SESSIONS = 200_010;

/** In seconds. The first of each comes straight after a start, with nothing cached. */
export type ReadTimes = Record<"list" | "page" | "alertPass", number[]>;

export async function runManyVerdicts(folder: string, runs: number): Promise<ReadTimes> {
  clearData(folder);
  const dataDir = dataOf(folder);
  const warehouse = await openEmbeddedWarehouse(join(dataDir, "warehouse"));
  await migrateWarehouse(warehouse);
  await seedVerdicts(warehouse, { signals: SIGNALS, sessions: SESSIONS, nowMs: Date.now() });
  await warehouse.close();

  const signals = Array.from({ length: SIGNALS }, (_, index) =>
    signalOf({ id: seededSignalId(index), detector: TOOL_ERROR }),
  );
  const { api, send, close } = await startTestServer({ dataDir, signals });
  const times: ReadTimes = { list: [], page: [], alertPass: [] };
  try {
    for (let run = 0; run < runs; run++) {
      // New verdicts before each round, as on a live server.
      await send(turns({ session: `live-${run}`, atMs: Date.now() - 1000 }));
      times.alertPass.push(await secondsOf(() => api.flush()));
      const check = ({ sessions }): void => {
        if (sessions.evaluated !== SESSIONS + run + 1) throw new Error(`Counted ${sessions.evaluated} sessions.`);
      };
      times.list.push(await secondsOf(async () => (await api.listSignals()).signals.forEach(check)));
      times.page.push(await secondsOf(async () => check(await api.getSignal({ id: seededSignalId(run) }))));
    }
  } finally {
    await close();
  }
  return times;
}
