import type { Logger } from "pino";
import type { Collector } from "../collector/collector.js";
import type { Redactor } from "../collector/redaction/redactor.js";
import type { CollectorThread } from "../collector/thread.js";
import type { Pipeline } from "../ingest/pipeline.js";
import type { Role } from "../schemas/config/cluster.js";
import type { Config } from "../schemas/config/index.js";
import type { Sink } from "../schemas/records.js";
import type { Access } from "./access.js";
import type { Stream } from "./backend.js";

/** What every process has. A cluster's collector has nothing more, since it needs only Kafka. */
export interface EdgeContext {
  config: Config;
  log: Logger;
  now(): number;
  roles: ReadonlySet<Role>;
  sink: Sink;
  redactor: Redactor;
  collector: Collector | CollectorThread;
  access: Access;
  host: string;
  /** Null when gRPC is off. A feature that binds port 0 writes the real one here. */
  grpcPort: number | null;
  /** Where links in pages start, with no slash at the end. Known once the server listens. */
  publicUrl(): string;
  pipeline: Pipeline | undefined;
  stream: Stream | undefined;
  /** Rejects while the process cannot do its job. */
  check(): Promise<void>;
  /** How many OTLP requests this process has answered with each HTTP status. */
  exportStatuses: Map<number, number>;
}

/** What a process with a warehouse and a signal store has. */
export interface Context extends EdgeContext, Pipeline {}
