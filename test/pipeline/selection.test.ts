/** Every read takes an environment and a service. Each place has a number of sessions that no other sum gives. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { HOUR_MS } from "../../src/schemas/time.js";
import { rebuildRollups } from "../../src/warehouse/rollups/rebuild.js";
import { runCli } from "../support/cli.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR, turns } from "../support/traffic.js";

const PLACES = [
  { environment: "production", service: "shop", sessions: 2 },
  { environment: "production", service: "it's billing", sessions: 4 },
  { environment: "staging", service: "shop", sessions: 8 },
];
const id = "tool-error";
const definition = signalOf({ id, detector: TOOL_ERROR });
let server: TestServer;

beforeAll(async () => {
  server = await startTestServer({ signals: [definition] });
  const all = PLACES.flatMap(({ sessions, ...place }) =>
    Array.from({ length: sessions }, (_, n) => {
      const session = `${sessions}-${n}`;
      const own = { session, user: session, question: `Where is ${session}?`, release: `1.${n % 2}.0` };
      return { ...place, ...own, atMs: Date.now() - 3 * HOUR_MS, tools: ["timeout"] };
    }),
  );
  await server.send(turns(...all));
  await server.api.flush();
  await rebuildRollups(server.context.warehouse);
});
afterAll(() => server.close());

test.each([
  [{ environment: "nowhere" }, 0],
  [{ service: "it's billing" }, 4],
  [{ environment: "production" }, 6],
  [{ environment: "", service: "" }, 14],
])("%o covers %i sessions in every read", async (traffic, sessions) => {
  const { api } = server;
  const [listed] = (await api.listSignals(traffic)).signals;
  const signal = await api.getSignal({ id, ...traffic });
  const compared = await api.compareSignal({ id, at: "1h", ...traffic });
  const discovered = await api.discover({ all: true, ...traffic });
  const counts = {
    list: listed?.sessions.matched,
    users: listed?.users.affected,
    series: listed?.series.points.reduce((sum, point) => sum + point.matched, 0),
    signal: signal.sessions.matched,
    slices: signal.slices.reduce((sum, slice) => sum + slice.matched, 0),
    occurrences: (await api.listOccurrences({ id, ...traffic })).occurrences.length,
    compare: compared.before.matched,
    preview: (await api.previewSignal({ signal: definition, ...traffic })).sessions.matched,
    discovery: discovered.groups.reduce((sum, group) => sum + group.sessions, 0),
    status: (await api.getStatus(traffic)).sessions.total,
    // The selections widen, so the dataset holds just those of the latest.
    promote: (await api.promoteCases({ id, limit: 50, ...traffic }).catch(() => ({ cases: [] }))).cases.length,
  };
  expect(counts).toEqual(Object.fromEntries(Object.keys(counts).map((read) => [read, sessions])));
});

test("a command passes its flags on", async () => {
  const { stdout } = await runCli([
    "show",
    id,
    "--url",
    server.url,
    "--json",
    "--environment",
    "production",
    "--service",
    "shop",
  ]);
  expect(JSON.parse(stdout).sessions.matched).toBe(2);
});
