import { setTimeout as sleep } from "node:timers/promises";
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { stageSeconds } from "../../runtime/stages.js";
import { messageOf } from "../../schemas/errors.js";
import { SECOND_MS } from "../../schemas/time.js";
import type { EdgeContext } from "../context.js";
import { labelled, type Reading, storeReadings, streamReadings } from "./readings.js";
import { signalReadings } from "./signal-readings.js";

/** Half of Prometheus's default patience. */
const DEADLINE_MS = 5 * SECOND_MS;

const ofProcess = new Registry();
collectDefaultMetrics({ register: ofProcess });
ofProcess.registerMetric(stageSeconds);
// These are gauges with a counter's name, and each has a twin by type.
for (const kind of ["handles", "requests", "resources"]) ofProcess.removeSingleMetric(`nodejs_active_${kind}_total`);

/** A dependency that fails or hangs costs its own readings and no others: that is when they are wanted most. */
async function readDependencies({ pipeline, stream, check, now, log }: EdgeContext): Promise<Reading[]> {
  const sources = Object.entries<Promise<Reading[]> | undefined>({
    kafka: stream ? streamReadings(stream) : pipeline ? undefined : check().then(() => []),
    store: pipeline && storeReadings(pipeline, now()),
    warehouse: pipeline?.warehouse.command("SELECT 1").then(() => []),
  });
  const deadline = sleep(DEADLINE_MS, undefined, { ref: false });
  const up: [string, number][] = [];
  const readings = await Promise.all(
    sources.map(async ([dependency, reading]) => {
      if (!reading) return [];
      const found = await Promise.race([reading, deadline]).catch((error: unknown) =>
        log.warn({ dependency, cause: messageOf(error) }, "metrics could not be read"),
      );
      up.push([dependency, found ? 1 : 0]);
      return found ?? [];
    }),
  );
  return [labelled("dependency_up", "1 if this process reached it just now.", "dependency", up), ...readings.flat()];
}

/** Slow counts say nothing about whether the warehouse is up, so they have a deadline of their own. */
async function readSignals({ pipeline, roles, log }: EdgeContext): Promise<Reading[]> {
  if (!pipeline || !roles.has("api")) return [];
  const found = await Promise.race([signalReadings(pipeline), sleep(DEADLINE_MS, undefined, { ref: false })]).catch(
    (error: unknown) => log.warn({ cause: messageOf(error) }, "the signals' counts could not be read"),
  );
  return found ?? [];
}

/** The reply to a scrape, in Prometheus's text format. */
export async function scrape(context: EdgeContext): Promise<Response> {
  const about = "OTLP requests to this process, by HTTP status or its gRPC twin.";
  const exports = labelled("exports_total", about, "status", [...context.exportStatuses]);
  const registry = Registry.merge([ofProcess]);
  const readings = await Promise.all([readDependencies(context), readSignals(context)]);
  for (const { name, help, labelNames, samples } of [exports, ...readings.flat()]) {
    const definition = { name: `signals_${name}`, help, labelNames, registers: [registry] };
    const metric = name.endsWith("_total") ? new Counter(definition) : new Gauge(definition);
    for (const [value, ...labels] of samples) metric.labels(...labels).inc(value);
  }
  return new Response(await registry.metrics(), { headers: { "content-type": registry.contentType } });
}
