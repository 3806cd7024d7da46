/** Traffic in which 99 spans of 100 are a web service's own: HTTP requests and their database calls. */
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toProtobuf } from "../../test/support/otlp.js";
import { otlp, type TestSpan, turn } from "../../test/support/traffic.js";
import { benchmarkSignals } from "./signals.js";
import type { Workload } from "./workload.js";

const REQUESTS_PER_EXPORT = 99;
const QUERIES_PER_REQUEST = 4;

function webRequest(atMs: number): TestSpan[] {
  const common = {
    resource: { "service.name": "shop" },
    traceId: randomBytes(16).toString("hex"),
    startMs: atMs,
    endMs: atMs + 9,
  };
  const http = {
    "http.request.method": "GET",
    "http.route": "/orders/:id",
    "url.path": `/orders/${atMs % 9973}`,
    "http.response.status_code": 200,
  };
  const root = { ...common, spanId: randomBytes(8).toString("hex"), name: "GET /orders/:id", attributes: http };
  const attributes = {
    "db.system.name": "postgresql",
    "db.query.text": "SELECT * FROM orders WHERE id = $1",
    "server.address": "db",
  };
  const query = () => ({
    ...common,
    spanId: randomBytes(8).toString("hex"),
    parentSpanId: root.spanId,
    name: "SELECT orders",
    attributes,
  });
  return [...Array.from({ length: QUERIES_PER_REQUEST }, query), root];
}

export function writePlumbing(folder: string, exports: number): Workload {
  mkdirSync(folder, { recursive: true });
  const total = { files: [] as string[], bytes: 0, spans: 0, sessions: exports };
  for (let index = 0; index < exports; index++) {
    const atMs = Date.now() - 60_000;
    const spans = [
      ...Array.from({ length: REQUESTS_PER_EXPORT }, (_, offset) => webRequest(atMs + offset)).flat(),
      ...turn({ session: `agent-${index}`, atMs, tools: [null, null, null] }),
    ];
    // As an SDK sends them: under one resource and one scope.
    const { resourceSpans } = JSON.parse(otlp(spans));
    const scopeSpans = [{ spans: resourceSpans.flatMap((one) => one.scopeSpans[0].spans) }];
    const body = toProtobuf({ resourceSpans: [{ resource: resourceSpans[0].resource, scopeSpans }] });
    total.files.push(join(folder, `${index}.pb`));
    writeFileSync(join(folder, `${index}.pb`), body);
    total.bytes += body.length;
    total.spans += spans.length;
  }
  return {
    ...total,
    signals: benchmarkSignals([]),
    async check(api) {
      const { sessions, emptySessions } = await api.getStatus();
      if (sessions.total !== exports || emptySessions.total !== exports * REQUESTS_PER_EXPORT) {
        throw new Error(`The server counted ${sessions.total} sessions, and ${emptySessions.total} with no step.`);
      }
    },
  };
}
