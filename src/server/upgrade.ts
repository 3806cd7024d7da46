/** Brings the warehouse up to date. A conversion of old data runs in the background, so the server can take traffic. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { messageOf, UpgradingError } from "../schemas/errors.js";
import { MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import { withLease } from "../signal-store/leases.js";
import type { Store } from "../signal-store/store.js";
import { percent } from "../text/figures.js";
import { advanceConversion, holdUntil, isConverted, readConversionProgress } from "../warehouse/conversion.js";
import { migrateWarehouse } from "../warehouse/migrations.js";
import type { Warehouse } from "../warehouse/warehouse.js";
import type { Closer } from "./closer.js";

/** Long enough for a small conversion to go unnoticed. */
const PATIENCE_MS = 10 * SECOND_MS;
const POLL_MS = SECOND_MS / 2;
const RETRY_MS = 10 * SECOND_MS;

/** Gives the warehouse to use from now on. Closing ends the conversion, which the next start takes up again. */
export async function upgradeWarehouse(
  warehouse: Warehouse,
  { store, log }: { store: Store; log: Logger },
  closer: Closer,
): Promise<Warehouse> {
  closer.add(warehouse.close);
  await migrateWarehouse(warehouse);
  if (await isConverted(warehouse)) return warehouse;
  const closing = new AbortController();
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal: closing.signal }).catch(() => undefined);
  let progress: number | undefined = 0;
  let problem: string | undefined;

  /** In a cluster the processes take turns, so the conversion goes on as long as one of them runs. */
  async function step(): Promise<void> {
    const lease = { name: "conversion", leaseMs: MINUTE_MS };
    if (!(await withLease(store, lease, async () => void (await advanceConversion(warehouse))))) await pause(POLL_MS);
    const before = progress;
    progress = await readConversionProgress(warehouse);
    if (progress === undefined) log.info("the stored verdicts are converted, and their totals agree");
    else if (progress !== before) log.info({ done: percent(progress) }, "converting the stored verdicts");
  }

  async function convert(): Promise<void> {
    log.info("converting the stored verdicts; exports are stored meanwhile, and figures and alerts wait");
    while (progress !== undefined && !closing.signal.aborted) {
      try {
        await step();
        problem = undefined;
      } catch (error) {
        problem = messageOf(error).slice(0, 500);
        log.error({ cause: problem }, "the conversion of stored verdicts failed, and will be tried again");
        await pause(RETRY_MS);
      }
    }
  }
  const converting = convert();
  closer.add(() => {
    closing.abort();
    return converting;
  });

  async function waitForIt(): Promise<void> {
    await Promise.race([converting, sleep(PATIENCE_MS, undefined, { ref: false })]);
    if (progress === undefined) return;
    throw new UpgradingError(
      `The stored verdicts are being converted for this release, and ${percent(progress)} are done. ` +
        "Exports are stored meanwhile. Figures, evaluation and alerts wait until it ends." +
        (problem ? ` Its last step failed, and will be tried again: ${problem}` : ""),
    );
  }

  return holdUntil(warehouse, () => (progress === undefined ? undefined : waitForIt()));
}
