/**
 * A seeded run of faults under load. SIGNALS_TEST_FAULTS sets the least number of them, SIGNALS_TEST_SEED their order, and
 * SIGNALS_TEST_BROKERS the number of Kafka brokers.
 */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { expect, onTestFinished, test } from "vitest";
import { Random } from "../../src/demo/random.js";
import { ClickHouseSettings } from "../../src/schemas/config/cluster.js";
import { openRemoteWarehouse } from "../../src/warehouse/remote.js";
import { startPagerDuty, startWebhook } from "../support/mock-channels.js";
import { signalOf } from "../support/server.js";
import { inTurn, startCluster } from "./cluster.js";
import { createFaults, type Fault } from "./faults.js";
import { startLoad, TURNS } from "./load.js";
import { ARTIFACTS, eventually } from "./servers/daemon.js";
import { startServers } from "./servers/servers.js";
import { SPANS_PER_TURN } from "./traffic.js";

const LEAST_FAULTS = Number(process.env.SIGNALS_TEST_FAULTS || 1);
const SEED = Number(process.env.SIGNALS_TEST_SEED || 1);
/** A pause lasts as long as a whole round, and leaves one worker to do all the work. */
const ROUNDS_PER_PAUSE = 57;
const MOST_FAULTS_IN_A_ROUND = 17;
/** Every signal runs on every session, so a long run has a page for only some of its faults. */
const FAULTS_PER_PAGE = Math.ceil(LEAST_FAULTS / 100);

test("counts every acknowledged span once, and loses no page", {
  timeout: 600_000 + LEAST_FAULTS * 30_000,
}, async () => {
  const servers = await startServers("faults", Number(process.env.SIGNALS_TEST_BROKERS || 1));
  onTestFinished(servers.close, 60_000);
  const [webhook, pagerduty] = [await startWebhook(), await startPagerDuty()];
  onTestFinished(webhook.close);
  onTestFinished(pagerduty.close);
  const channels = {
    hook: { webhook: { url: webhook.url, secret: webhook.secret } },
    oncall: { pagerduty: { url: pagerduty.url, routingKey: pagerduty.routingKey } },
  };
  const settings = { quietPeriod: "1s", channels, owners: { team: ["hook", "oncall"] } };
  const cluster = await startCluster({
    name: "faults",
    servers,
    settings,
    counts: { collector: 2, detector: 3, alerts: 2, api: 1 },
  });
  onTestFinished(cluster.close, 60_000);
  const { api, roles } = cluster;

  await api.applySignal(signalOf({ id: "tool-calls", detector: { rule: "toolCalls" } }));
  const isWhole = `spanCount == ${TURNS * SPANS_PER_TURN} && size(messages) == ${TURNS * 2} && !partial`;
  await api.applySignal(signalOf({ id: "whole", detector: { rule: isWhole } }));
  // A fault has a resolved signal of its own, which regresses just then and must page.
  for (let index = 0; index < (LEAST_FAULTS + MOST_FAULTS_IN_A_ROUND) / FAULTS_PER_PAGE; index++) {
    const id = `page-${index}`;
    await api.applySignal(
      signalOf({ id, owner: "team", detector: { rule: `toolCalls.exists(t, t.name == "${id}")` } }),
    );
    await api.resolveSignal({ id });
  }

  const startMs = Date.now();
  const load = startLoad(roles.collector.map(({ url }) => url));
  const faults = createFaults(cluster, servers, new Random(SEED));
  const kinds: Record<string, number> = {};
  const owed: string[] = [];
  let inflicted = 0;
  function inflict({ kind, run }: Fault) {
    kinds[kind] = (kinds[kind] ?? 0) + 1;
    if (inflicted++ % FAULTS_PER_PAGE) return run();
    const id = `page-${owed.length}`;
    owed.push(id);
    load.callOnce(id);
    return run();
  }
  try {
    for (let round = 0; inflicted < LEAST_FAULTS; round++) {
      const pauses = round % ROUNDS_PER_PAUSE ? [] : [faults.freeze(inTurn(roles.alerts, round + 1))];
      const someAtOnce = pLimit(4);
      const brief = faults.round(round).map((fault) => someAtOnce(inflict, fault));
      for (const outcome of await Promise.allSettled([...pauses.map(inflict), ...brief])) {
        if (outcome.status === "rejected") throw outcome.reason;
      }
      if (LEAST_FAULTS > 1) console.log(`${inflicted} faults after ${Math.round((Date.now() - startMs) / 1000)} s`);
    }
  } finally {
    await load.stop();
  }
  const { unexpected, ...sent } = await load.stop();
  expect(unexpected).toEqual([]);

  // No flush yet, since that would do the workers' job for them.
  const pagesOf = (id: string) => webhook.accepted.filter((page) => page.title === `Regressed: ${id}`);
  await eventually(
    "every session",
    async () => (await api.getSignal({ id: "whole" })).sessions.matched >= sent.sessions,
  );
  await eventually(
    "every page",
    () => owed.every((id) => pagesOf(id).length) && pagerduty.alerts.length >= owed.length,
  );
  await api.flush();

  const exactly = { seen: sent.sessions, evaluated: sent.sessions, matched: sent.sessions, errors: 0, pending: 0 };
  expect((await api.getSignal({ id: "whole" })).sessions).toMatchObject(exactly);
  expect(await api.getSignal({ id: "tool-calls" })).toMatchObject({ occurrences: sent.sessions * TURNS });
  const warehouse = await openRemoteWarehouse(ClickHouseSettings.parse(cluster.config.clickhouse));
  onTestFinished(warehouse.close);
  const spanIds = 'arrayJoin(extractAll(records, \'"spanId":"([0-9a-f]+)\'))';
  expect(await warehouse.select(`SELECT uniqExact(traceId, ${spanIds}) AS spans FROM pieces`)).toEqual([
    { spans: sent.spans },
  ]);
  for (const id of owed) {
    const { history, occurrences } = await api.getSignal({ id });
    expect([occurrences, history.filter(({ action }) => action === "regressed").length], id).toEqual([1, 1]);
  }
  expect(pagerduty.alerts).toHaveLength(owed.length);
  expect([...webhook.refused, ...pagerduty.refused]).toEqual([]);
  expect((await api.listDeadLetters()).total).toBe(0);
  expect(cluster.all.filter((one) => one !== faults.spare && !one.isRunning()).map(({ name }) => name)).toEqual([]);

  const report = {
    seed: SEED,
    faults: inflicted,
    kinds,
    seconds: Math.round((Date.now() - startMs) / 1000),
    ...sent,
    pages: owed.length,
    repeatedWebhooks: owed.flatMap(pagesOf).length - owed.length,
  };
  writeFileSync(join(ARTIFACTS, "faults.json"), JSON.stringify(report, null, 2));
  console.log(report);
});
