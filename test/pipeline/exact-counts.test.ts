import { afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { Random } from "../../src/demo/random.js";
import { airlineCounts, loadAirline, TEST_DATA } from "../support/airline.js";
import { loadGenerated } from "../support/generated.js";
import { startTestServer, type TestServer } from "../support/server.js";

describe("generated conversations give their exact counts", () => exactCounts(loadGenerated));
describe.skipIf(!TEST_DATA)("the airline conversations give their exact counts", () => exactCounts(loadAirline));

function exactCounts(load: typeof loadAirline | typeof loadGenerated) {
  let data: Awaited<ReturnType<typeof load>>;
  let spans: object[];
  let server: TestServer;

  beforeAll(async () => {
    data = await load();
    spans = [...data.spans()];
  });
  beforeEach(async () => {
    server = await startTestServer({ signals: data.signals });
  });
  afterEach(() => server.close());

  async function send(part: object[]) {
    for (const body of data.requests(part)) await server.send(body);
  }

  function shuffled() {
    const random = new Random(7);
    return spans
      .map((span) => ({ span, draw: random.next() }))
      .sort((a, b) => a.draw - b.draw)
      .map(({ span }) => span);
  }

  async function expectExactCounts() {
    await server.api.flush();
    const { signals, sessions, traces } = data.expected;
    expect(await airlineCounts(server.api, Object.keys(signals))).toEqual(signals);
    const all = await server.api.getSignal({ id: "tool-error" });
    expect([all.sessions.seen, all.traces.eligible]).toEqual([sessions, traces]);
  }

  test("in order and shuffled at the same time, and again after evaluation", async () => {
    await Promise.all([send(spans), send(shuffled())]);
    await server.api.flush();
    await send(spans);
    await expectExactCounts();
  });

  test("shuffled, with a flush half way", async () => {
    const mixed = shuffled();
    await send(mixed.slice(0, 2500));
    await server.api.flush();
    // Traces whose root has not come count as sessions of their own until it does.
    expect((await server.api.getSignal({ id: "tool-error" })).sessions.seen).toBeGreaterThan(data.expected.sessions);
    await send(mixed.slice(2500));
    await expectExactCounts();
  });
}
