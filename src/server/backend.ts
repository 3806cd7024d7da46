import type { Logger } from "pino";
import type { Pipeline } from "../ingest/pipeline.js";
import type { Role } from "../schemas/config/cluster.js";
import type { Config } from "../schemas/config/index.js";
import type { Sink } from "../schemas/records.js";
import type { Backlog } from "../stream/backlog.js";
import type { DeadLetters } from "../stream/dead-letters.js";
import type { Consumer } from "../stream/group.js";

/** The reading side of Kafka. */
export interface Stream {
  backlog: Backlog;
  deadLetters: DeadLetters;
  /** Stores what the collectors publish, until closed. */
  consume(): Consumer;
  /** Takes a share of the sessions, until closed. */
  own(): Consumer;
}

export interface BackendOptions {
  config: Config;
  log: Logger;
  now(): number;
  roles: ReadonlySet<Role>;
  dataDir: string;
}

/** The engines behind a server: all that differs between embedded mode and a cluster. */
export interface Backend {
  /** Where the collector puts what it accepts. */
  sink: Sink;
  /** Undefined in a process that is only a collector. */
  pipeline: Pipeline | undefined;
  /** In a cluster, wherever there is a pipeline. */
  stream?: Stream;
  redactionKey: string;
  /** Rejects while the process cannot do its job. */
  check(): Promise<void>;
  close(): Promise<void>;
}
