import { afterAll, beforeAll, expect, test } from "vitest";
import { advanceBackfills } from "../../src/detectors/backfill.js";
import { HOUR_MS, MINUTE_MS } from "../../src/schemas/time.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR, turns } from "../support/traffic.js";

const START_MS = Date.now() - 12 * HOUR_MS;
const sessionAt = (n: number, more = {}) => ({
  session: `s${n}`,
  atMs: START_MS + n * MINUTE_MS,
  tools: [null],
  ...more,
});
let server: TestServer;

beforeAll(async () => {
  server = await startTestServer({ signals: [signalOf({ id: "live", detector: TOOL_ERROR })] });
  await server.send(turns(...Array.from({ length: 600 }, (_, n) => sessionAt(n))));
  await server.api.flush();
});
afterAll(() => server.close());

test("a backfill misses no session that is redelivered, resumed or filled out meanwhile, and keeps the others' verdicts", async () => {
  const { api, context } = server;
  await api.applySignal(signalOf({ id: "twin", detector: TOOL_ERROR }));
  await api.startBackfill({ id: "twin" });
  await advanceBackfills(context);
  expect(await api.getBackfill({ id: "twin" })).toMatchObject({ state: "running" });

  const resumed = sessionAt(1, { trace: "again", atMs: Date.now() - MINUTE_MS });
  // The backfill has passed this one, and its span comes again with an error.
  const fuller = sessionAt(599, { tools: ["timeout"] });
  await server.send(turns(sessionAt(0), resumed, fuller));
  await api.flush();
  while (await advanceBackfills(context));

  expect(await api.getBackfill({ id: "twin" })).toMatchObject({ state: "done" });
  for (const { sessions } of (await api.listSignals()).signals) {
    expect(sessions).toMatchObject({ evaluated: 600, matched: 1 });
  }
});
