import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { type Logger, pino } from "pino";
import { loadConfig } from "../runtime/settings.js";
import { ROLES, type Role } from "../schemas/config/cluster.js";
import { InputError } from "../schemas/errors.js";
import { MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import { isCluster, type RunningServer, startServer } from "../server/server.js";
import { DEFAULT_SIGNALS_FOLDER, loadSignalFiles } from "../signal-files/read.js";
import { pulledRevisionOf } from "../signal-files/write.js";
import { counted } from "../text/figures.js";
import { print, printError } from "./output.js";

export interface ServeFlags {
  port: number;
  grpcPort?: number;
  grpc: boolean;
  host: string;
  data: string;
  config?: string;
  signals?: string;
  role?: string[];
}

export function rolesOf(words: string[] | undefined): Role[] | undefined {
  return words
    ?.flatMap((word) => word.split(","))
    .map((word) => {
      const role = ROLES.find((name) => name === word.toLowerCase());
      if (!role) throw new InputError(`There is no role "${word}". Choose from ${ROLES.join(", ")}.`);
      return role;
    });
}

/** JSON lines on standard error. */
export function createLog(defaultLevel = "info"): Logger {
  const level = process.env.SIGNALS_LOG_LEVEL?.toLowerCase() || defaultLevel;
  if (level !== "silent" && !Object.hasOwn(pino.levels.values, level)) {
    throw new InputError("SIGNALS_LOG_LEVEL must be debug, info, warn, error or silent.");
  }
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino({ level, base: null, formatters, timestamp: pino.stdTimeFunctions.isoTime }, pino.destination(2));
}

const SHUTDOWN_LIMIT_MS = 2 * MINUTE_MS;
/** Time for the caller to tidy up. */
const LINGER_MS = 5 * SECOND_MS;

/** Waits for Ctrl-C or SIGTERM, and then shuts the server down. A second signal ends the process at once. */
export async function serveUntilStopped(server: RunningServer): Promise<void> {
  await new Promise<void>((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
  // All that was acknowledged is durable, so ending early loses nothing.
  const deadline = setTimeout(() => {
    printError("The server could not shut down in time, and ends now.");
    process.exit(1);
  }, SHUTDOWN_LIMIT_MS).unref();
  await server.close();
  clearTimeout(deadline);
  // A retry inside the Kafka client can open a socket after it was closed, which would keep the process alive.
  setTimeout(() => process.exit(), LINGER_MS).unref();
}

export async function serve(flags: ServeFlags): Promise<void> {
  const config = loadConfig({ file: flags.config });
  if (isCluster(config) && flags.signals) {
    throw new InputError("In a cluster only `signals apply` changes signals, so that an old pod cannot revert one.");
  }
  const isDefaultThere = !isCluster(config) && existsSync(DEFAULT_SIGNALS_FOLDER);
  const folder = flags.signals ?? (isDefaultThere ? DEFAULT_SIGNALS_FOLDER : undefined);
  const files = folder ? await loadSignalFiles([folder]) : [];
  const server = await startServer({
    config,
    dataDir: flags.data,
    host: flags.host,
    port: flags.port,
    // Whoever moves the HTTP port is likely to have another collector on the standard ones.
    grpcPort: flags.grpc ? (flags.grpcPort ?? (flags.port === 4318 ? 4317 : null)) : null,
    roles: rolesOf(flags.role),
    signals: files.map(({ definition, text }) => ({ ...definition, basedOn: pulledRevisionOf(text) })),
    log: createLog(),
    collectorThread: availableParallelism() > 1,
  });
  const stopped = serveUntilStopped(server);
  const grpc = server.grpcPort === null ? "" : `, and on port ${server.grpcPort} for OTLP/gRPC`;
  print(`Signals is listening at ${server.url}${grpc}.`);
  if (folder) print(`Applied ${counted(files.length, "signal")} from ${folder}.`);
  await stopped;
}
