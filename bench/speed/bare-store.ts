/** The rival that does the least: decode each request, and insert its spans as they are into the same engine. */
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@clickhouse/client";
import { createChdbConnection } from "chdb/connection";
import { root } from "../../test/support/otlp.js";
import { secondsOf } from "./measure.js";
import type { Workload } from "./workload.js";

const TABLE = `CREATE TABLE spans (
    traceId String, spanId String, parentSpanId String, name LowCardinality(String), startNs UInt64, endNs UInt64,
    status UInt8, error String, resource Map(LowCardinality(String), String),
    attributes Map(LowCardinality(String), String), events String
  ) ENGINE = MergeTree ORDER BY (traceId, spanId) SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`;

const Request = root.lookupType("Traces");

const hex = (bytes) => Buffer.from(bytes).toString("hex");
const mapOf = (fields) =>
  Object.fromEntries(
    fields.map(({ key, value }) => [key, value.value === "stringValue" ? value.stringValue : JSON.stringify(value)]),
  );

function rowsOf(body: Buffer): object[] {
  return Request.decode(body).resourceSpans.flatMap(({ resource, scopeSpans }) => {
    const shared = mapOf(resource.attributes);
    return scopeSpans
      .flatMap((scope) => scope.spans)
      .map((span) => ({
        traceId: hex(span.traceId),
        spanId: hex(span.spanId),
        parentSpanId: hex(span.parentSpanId),
        name: span.name,
        startNs: String(span.startTimeUnixNano),
        endNs: String(span.endTimeUnixNano),
        status: span.status?.code ?? 0,
        error: span.status?.message ?? "",
        resource: shared,
        attributes: mapOf(span.attributes),
        events: JSON.stringify(span.events),
      }));
  });
}

/** Gives the seconds that the loop took. It reads the requests from files, so it pays for no HTTP. */
export async function runBareStore(folder: string, workload: Workload): Promise<number> {
  const path = join(folder, "bare");
  const client = createClient({ connection: createChdbConnection({ path }) });
  try {
    await client.command({ query: TABLE });
    const seconds = await secondsOf(async () => {
      for (const file of workload.files) {
        await client.insert({ table: "spans", values: rowsOf(readFileSync(file)), format: "JSONEachRow" });
      }
    });
    const stored = await (await client.query({ query: "SELECT count() FROM spans", format: "CSV" })).text();
    if (Number(stored) !== workload.spans) throw new Error(`The bare store holds ${stored} spans.`);
    return seconds;
  } finally {
    await client.close();
    rmSync(path, { recursive: true });
  }
}
