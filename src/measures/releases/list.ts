/** Each service's releases, with their traffic over time. */
import type { Pipeline } from "../../ingest/pipeline.js";
import type { RouteReply } from "../../schemas/api/index.js";
import type { Release } from "../../schemas/api/releases.js";
import { type Selection, windowReply } from "../../schemas/selection.js";
import { floorTo, HOUR_MS, iso } from "../../schemas/time.js";
import { readTraffic, type TrafficStep } from "../../warehouse/traffic.js";
import { stepFor } from "../summary.js";
import { readFleet } from "./fleet.js";
import { busiest, groupedBy, orderOf, productionTest, sessionsIn } from "./traffic.js";

export async function listReleases(
  pipeline: Pipeline,
  { window, limit }: { window: Selection; limit: number },
): Promise<RouteReply<"listReleases">> {
  const stepMs = Math.max(HOUR_MS, stepFor(window));
  const [traffic, fleet] = await Promise.all([
    readTraffic(pipeline.warehouse, { window, stepMs: HOUR_MS }),
    readFleet(pipeline),
  ]);
  const isProduction = productionTest(fleet);

  function releaseOf(release: string, hours: TrafficStep[]): Release {
    const environments = busiest(hours, "environment");
    const steps = groupedBy(hours, ({ startMs }) => floorTo(startMs, stepMs));
    return {
      release,
      environments,
      inProduction: environments.some(isProduction),
      sessions: sessionsIn(hours),
      ran: { from: iso(hours[0]?.startMs ?? 0), to: iso((hours.at(-1)?.startMs ?? 0) + HOUR_MS) },
      points: [...steps].map(([startMs, own]) => ({ at: iso(startMs), sessions: sessionsIn(own) })),
    };
  }

  const byService = groupedBy(traffic, (step) => step.service);
  const services = busiest(traffic, "service").map((service) => {
    const own = byService.get(service) ?? [];
    const byRelease = groupedBy(own, (step) => step.release);
    const all = orderOf(service, own, fleet)
      .list()
      .flatMap((name) => (byRelease.has(name) ? [releaseOf(name, byRelease.get(name) ?? [])] : []))
      .reverse();
    // Staging can have many more releases than production, and must not crowd those out.
    const kept = new Set(
      [true, false].flatMap((is) =>
        all.filter((one) => one.inProduction === is).slice(0, is ? limit : Math.ceil(limit / 3)),
      ),
    );
    const releases = window.environment ? all.slice(0, limit) : all.filter((one) => kept.has(one));
    return { service, releases, older: all.length - releases.length, unlabelled: sessionsIn(byRelease.get("") ?? []) };
  });
  return { window: windowReply(window), stepMs, services };
}
