import { MINUTE_MS, SECOND_MS } from "../../schemas/time.js";
import { withLease } from "../../signal-store/leases.js";
import { createRebuilder } from "../../warehouse/rollups/rebuild.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function rollups({ store, warehouse, now }: Context): Feature {
  const rebuild = createRebuilder(warehouse);

  async function run(): Promise<boolean> {
    let isBehind = false;
    await withLease(store, { name: "rollups", leaseMs: MINUTE_MS }, async () => {
      isBehind = await rebuild(now());
    });
    return isBehind;
  }

  return { jobs: [{ name: "rollups", role: "detector", everyMs: 10 * SECOND_MS, run }] };
}
