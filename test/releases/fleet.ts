/** One server for a file of tests. Each test has services and a signal of its own, and starts on a fresh hour. */
import { afterAll, beforeAll, beforeEach } from "vitest";
import { DAY_MS, floorTo, HOUR_MS, MINUTE_MS } from "../../src/schemas/time.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR, type Turn, turns } from "../support/traffic.js";

export interface Run extends Partial<Turn> {
  sessions?: number;
  /** The share that fails, spread evenly. */
  failing?: number;
}

export function useFleet(config = {}) {
  let tests = 0;
  let sent = 0;
  const fleet = {
    nowMs: floorTo(Date.now() - 25 * DAY_MS, HOUR_MS),
    server: undefined as unknown as TestServer,
    id: "",
    shop: "",
    billing: "",
    get api() {
      return fleet.server.api;
    },
    apply: (more = {}) =>
      fleet.api.applySignal(
        signalOf({ id: fleet.id, scope: `service.endsWith("-${tests}")`, detector: TOOL_ERROR, ...more }),
      ),
    /** The time passes, and the runs' sessions are spread over it. A run is one failure in the shop's production. */
    async during(lengthMs: number, ...runs: Run[]) {
      const all = runs.flatMap(({ sessions = 1, failing = 1, ...rest }) =>
        Array.from({ length: sessions }, (_, index) => ({
          session: `s${++sent}`,
          atMs: fleet.nowMs + Math.floor(((index + 0.5) * (lengthMs - 1000)) / sessions),
          service: fleet.shop,
          environment: "production",
          tools: Math.floor((index + 1) * failing + 1e-9) > Math.floor(index * failing + 1e-9) ? ["timeout"] : [],
          ...rest,
        })),
      );
      fleet.nowMs += lengthMs;
      await fleet.server.send(turns(...all));
      await fleet.api.flush();
    },
    /** A minute passes. Gives the signal's state after it. */
    async happen(...runs: Run[]) {
      await fleet.during(MINUTE_MS, ...runs);
      return (await fleet.api.listSignals({ users: false })).signals.find(({ id }) => id === fleet.id)?.state;
    },
  };
  beforeAll(async () => {
    fleet.server = await startTestServer({ config, now: () => fleet.nowMs });
  });
  afterAll(() => fleet.server.close());
  beforeEach(async () => {
    if (fleet.id) await fleet.api.ignoreSignal({ id: fleet.id });
    tests++;
    Object.assign(fleet, { id: `failure-${tests}`, shop: `shop-${tests}`, billing: `billing-${tests}` });
    fleet.nowMs = floorTo(fleet.nowMs, HOUR_MS) + HOUR_MS;
    await fleet.apply();
  });
  return fleet;
}
