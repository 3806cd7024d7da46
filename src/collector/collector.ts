/** OTLP bytes in, redacted records out. No I/O, and no state but caches. */
import type { Config } from "../schemas/config/index.js";
import type { Batch } from "../schemas/records.js";
import { BatchBuilder } from "./batch-builder.js";
import { spanOfAgentEvent } from "./coding-agents.js";
import { ContentCache } from "./content/content-cache.js";
import { DialectReader } from "./dialects/reader.js";
import { MAX_RECORDS, TooLargeError } from "./limits.js";
import { jsonDecoder } from "./otlp/json.js";
import { protobufDecoder } from "./otlp/protobuf.js";
import { createContentPolicy } from "./redaction/content-policy.js";
import type { Redactor } from "./redaction/redactor.js";

export type Encoding = "protobuf" | "json";

export interface ExportRequest {
  kind: "traces" | "logs";
  encoding: Encoding;
  /** Already decompressed. */
  body: Uint8Array;
  receivedAtMs: number;
}

export interface Collector {
  /** Throws `InputError` when the request as a whole cannot be read. A bad record is counted in `rejected`. */
  collect(request: ExportRequest): Batch;
}

export function createCollector({ config, redactor }: { config: Config; redactor: Redactor }): Collector {
  const tools = { config, redactor, reader: new DialectReader(config.attributes), cache: new ContentCache(redactor) };
  const policy = createContentPolicy(config);
  return {
    collect({ kind, encoding, body, receivedAtMs }) {
      const decoder = encoding === "json" ? jsonDecoder : protobufDecoder;
      const bytes = Buffer.from(body.buffer, body.byteOffset, body.byteLength);
      const builder = new BatchBuilder(tools, receivedAtMs);
      let index = 0;
      for (const raw of kind === "traces" ? decoder.spans(bytes) : decoder.logs(bytes)) {
        const record = raw && !("events" in raw) ? (spanOfAgentEvent(raw) ?? raw) : raw;
        if (++index > MAX_RECORDS) throw new TooLargeError(`${MAX_RECORDS} records`);
        if (record) policy?.see(record);
        if (!record) builder.reject("unreadable");
        else if ("events" in record) builder.addSpan(record);
        else builder.addLog(record, index);
      }
      return policy?.apply(builder.batch) ?? builder.batch;
    },
  };
}
