import { afterAll, beforeAll, expect, test } from "vitest";
import { advanceBackfills } from "../../src/detectors/backfill.js";
import { HOUR_MS, MINUTE_MS } from "../../src/schemas/time.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR, type Turn, turns } from "../support/traffic.js";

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

test("a fuller version of a span reaches a backfilled signal, whichever field has grown", async () => {
  const { api, context } = server;
  const versions: [Partial<Turn>, Partial<Turn>][] = [
    [{ tools: ["failed"] }, { tools: ["failed: in full"] }],
    [{ attributes: { note: "cut" } }, { attributes: { note: "cut: in full" } }],
    // A message's id is as long as any other's, and may sort either way.
    ...[1, 2, 3, 4].map((n): [Partial<Turn>, Partial<Turn>] => [{ answer: `${n}` }, { answer: `${n}: in full` }]),
  ];
  const send = async (version: 0 | 1) => {
    await server.send(turns(...versions.map((pair, n) => sessionAt(700 + n, pair[version]))));
    await api.flush();
  };
  await send(0);
  const rule = `(toolCalls.map(t, t.error) + [output, string(attributes[?"note"].orValue(""))]).exists(x, x.endsWith("in full"))`;
  await api.applySignal(signalOf({ id: "in-full", detector: { rule } }));
  await api.startBackfill({ id: "in-full", since: "1h" });
  while (await advanceBackfills(context));
  await send(1);
  await send(0);
  expect((await api.getSignal({ id: "in-full" })).sessions.matched).toBe(versions.length);
});
