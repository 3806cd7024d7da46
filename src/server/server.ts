import { getRequestListener } from "@hono/node-server";
import { type Logger, pino } from "pino";
import { createCollector } from "../collector/collector.js";
import { createRedactor } from "../collector/redaction/redactor.js";
import { createCollectorThread } from "../collector/thread.js";
import { startJobs } from "../runtime/jobs.js";
import { ROLES, type Role } from "../schemas/config/cluster.js";
import { Config } from "../schemas/config/index.js";
import { InputError, messageOf } from "../schemas/errors.js";
import type { SignalDefinition } from "../schemas/signal.js";
import { createAccess } from "./access.js";
import { createApp } from "./app.js";
import { applyAtStart } from "./apply.js";
import type { Backend, BackendOptions } from "./backend.js";
import { createCloser } from "./closer.js";
import type { EdgeContext } from "./context.js";
import { listen } from "./listen.js";
import { concealingLog } from "./secrets.js";
import { createFeatures } from "./wiring.js";

export interface ServerOptions {
  config?: Config;
  /** The data folder of embedded mode. */
  dataDir?: string;
  host?: string;
  /** 0 takes any free port. */
  port?: number;
  /** Null turns gRPC off. */
  grpcPort?: number | null;
  roles?: readonly Role[];
  /** Applied as files are, before anything is served. `basedOn` is the revision that `pull` noted in one. */
  signals?: (SignalDefinition & { basedOn?: string | undefined })[];
  log?: Logger;
  now?(): number;
  /** With false, nothing happens in the background, and only a flush moves work along. */
  jobs?: boolean;
  /** Decode and redact in a second thread. It needs the built package. */
  collectorThread?: boolean;
}

export interface RunningServer {
  url: string;
  grpcPort: number | null;
  close(): Promise<void>;
}

export const isCluster = ({ kafka, clickhouse, postgres }: Config): boolean => Boolean(kafka ?? clickhouse ?? postgres);

async function openBackend(options: BackendOptions): Promise<Backend> {
  if (isCluster(options.config)) return (await import("./cluster.js")).openClusterBackend(options);
  if (options.roles.size < ROLES.length) {
    throw new InputError("--role needs a cluster: name kafka, clickhouse and postgres in signals.yaml.");
  }
  // Loaded only here, since an install with --omit=optional has neither engine's native code.
  const embedded = await import("./embedded.js").catch((error: unknown) => {
    const help = "Install without --omit=optional, or name a cluster in signals.yaml.";
    throw new InputError(`Embedded mode cannot load its engines. ${help} (${messageOf(error).split("\n")[0]})`);
  });
  return embedded.openEmbeddedBackend(options);
}

/** As `startServer`, and also gives the insides, for the demo and for tests. */
export async function openServer(options: ServerOptions = {}): Promise<RunningServer & { context: EdgeContext }> {
  const { config = Config.parse({}), dataDir = ".signals", host = "127.0.0.1", port = 4318 } = options;
  const { grpcPort = 4317, now = Date.now } = options;
  const roles = new Set(options.roles ?? ROLES);
  const access = createAccess({ config, host });
  const log = concealingLog(options.log ?? pino({ level: "silent" }), access.conceal);
  const closer = createCloser();
  try {
    const backend = await openBackend({ config, log, now, roles, dataDir });
    let isClosed = false;
    closer.add(() => {
      isClosed = true;
      return backend.close();
    });
    const { sink, pipeline } = backend;
    const listener = await listen(host, port);
    closer.add(listener.close);
    const redactor = createRedactor({ ...config.redaction, key: backend.redactionKey });
    const collector = options.collectorThread
      ? createCollectorThread({ config, redactionKey: backend.redactionKey })
      : createCollector({ config, redactor });
    const publicUrl = (): string => (config.publicUrl ?? listener.url).replace(/\/+$/, "");
    const context: EdgeContext = {
      config,
      log,
      now,
      roles,
      sink,
      redactor,
      collector,
      access,
      host,
      grpcPort,
      publicUrl,
      pipeline,
      stream: backend.stream,
      check: backend.check,
      exportStatuses: new Map(),
    };
    if (pipeline) await applyAtStart(pipeline, options.signals ?? []);
    const features = createFeatures(context);
    let stopJobs = async (): Promise<void> => {};
    closer.add(() => Promise.all([stopJobs(), ...features.map((feature) => feature.stop?.())]));
    for (const feature of features) await feature.start?.();
    const app = createApp(context, features, () => isClosed);
    listener.serve(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
    const jobs = features.flatMap((feature) => feature.jobs ?? []).filter((job) => roles.has(job.role));
    if (options.jobs ?? true) stopJobs = startJobs(jobs, log);
    return { url: listener.url, grpcPort: context.grpcPort, context, close: closer.close };
  } catch (error) {
    await closer.close();
    throw error;
  }
}

/** Starts what `signals serve` starts, in this process. */
export async function startServer(options?: ServerOptions): Promise<RunningServer> {
  const { url, grpcPort, close } = await openServer(options);
  return { url, grpcPort, close };
}
