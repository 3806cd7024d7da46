import { MINUTE_MS, SECOND_MS } from "../../schemas/time.js";
import { recordRun } from "../../signal-store/job-runs.js";
import { withLease } from "../../signal-store/leases.js";
import { createRebuilder } from "../../warehouse/rollups/rebuild.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function rollups(context: Context): Feature {
  const { store, warehouse, now } = context;
  const rebuild = createRebuilder(warehouse);

  async function run(): Promise<boolean> {
    let isBehind = false;
    await recordRun(context, "rollups", () =>
      withLease(store, { name: "rollups", leaseMs: MINUTE_MS }, async () => {
        isBehind = await rebuild(now());
      }),
    );
    return isBehind;
  }

  return { jobs: [{ name: "rollups", role: "detector", everyMs: 10 * SECOND_MS, run }] };
}
