import { createClusterQueue } from "../ingest/cluster-queue.js";
import { createIntake } from "../ingest/intake.js";
import type { Engines } from "../ingest/pipeline.js";
import { moveReleasedIndex } from "../ingest/released-index.js";
import type { Config } from "../schemas/config/index.js";
import { InputError, messageOf, UnavailableError } from "../schemas/errors.js";
import type { Sink } from "../schemas/records.js";
import { isBadValue, isRefused, postgresDialect } from "../signal-store/engines/postgres.js";
import { denyListVersion } from "../signal-store/erasure/deny-list.js";
import { migrateStore } from "../signal-store/migrate.js";
import { createStore } from "../signal-store/store.js";
import { createBacklog } from "../stream/backlog.js";
import { createChangeLog } from "../stream/change-log.js";
import { startConsumer } from "../stream/consumer.js";
import { createDeadLetters } from "../stream/dead-letters.js";
import { createPublisher } from "../stream/publisher.js";
import { openRemoteWarehouse } from "../warehouse/remote.js";
import { isBadRow, isDenied } from "../warehouse/warehouse.js";
import type { Backend, BackendOptions } from "./backend.js";
import { type Closer, createCloser } from "./closer.js";
import { checkClickHouse, checkPostgres } from "./doctor/databases.js";
import { upgradeWarehouse } from "./upgrade.js";

function required<Key extends "kafka" | "clickhouse" | "postgres">(config: Config, key: Key): NonNullable<Config[Key]> {
  const settings = config[key];
  if (settings) return settings;
  throw new InputError(
    `The settings name part of a cluster, but not ${key}. A collector needs kafka, and every other role needs kafka, ` +
      "clickhouse and postgres. For embedded mode, name none of them.",
  );
}

/** Gives the redaction key. */
export function requireClusterSettings(config: Config, roles: BackendOptions["roles"]): string {
  const isCollectorOnly = roles.size === 1 && roles.has("collector");
  required(config, "kafka");
  if (!config.redaction.key) {
    throw new InputError(
      "A cluster needs redaction.key, the same in every process, so that a value always gets the same pseudonym. " +
        "Make one with: openssl rand -hex 24",
    );
  }
  if (!isCollectorOnly) for (const key of ["postgres", "clickhouse"] as const) required(config, key);
  return config.redaction.key;
}

/** The cheap part of `signals doctor`. Rights are only warned of, since tables that exist need fewer. */
async function checkAtStart({ config, log }: BackendOptions): Promise<void> {
  const checks = await Promise.all([
    checkPostgres(required(config, "postgres")),
    checkClickHouse(required(config, "clickhouse")),
  ]);
  for (const { name, status, text } of checks.flat()) {
    if (status === "failed" && name === "PostgreSQL") throw new InputError(`${name}: ${text}`);
    if (status !== "ok") log.warn({ check: name }, text);
  }
}

async function openEngines({ config, log, now }: BackendOptions, closer: Closer): Promise<Engines> {
  const [postgres, clickhouse] = [required(config, "postgres"), required(config, "clickhouse")];
  const store = createStore(postgresDialect(postgres));
  closer.add(store.close);
  await migrateStore(store);
  const warehouse = await upgradeWarehouse(await openRemoteWarehouse(clickhouse), { store, log }, closer);
  return { config, store, warehouse, log, now };
}

/**
 * Intake asks for another try after any failure. Here that would hold up a partition for ever, so a failure that the
 * record itself caused is made final. Whatever is not known to be one counts as an outage.
 */
function refusingBadRecords(intake: Sink): Sink {
  return (batch) =>
    intake(batch).catch((error: unknown) => {
      const cause = error instanceof UnavailableError ? error.cause : error;
      const isFinal = cause instanceof TypeError || isBadValue(cause) || isBadRow(cause);
      throw isFinal ? cause : new UnavailableError(messageOf(cause), { cause });
    });
}

/** Kafka, and for every role but the collector, a ClickHouse server and PostgreSQL. */
export async function openClusterBackend(options: BackendOptions): Promise<Backend> {
  const { config, log, roles } = options;
  const redactionKey = requireClusterSettings(config, roles);
  const kafka = { settings: required(config, "kafka"), log };
  const closer = createCloser();
  try {
    const publisher = createPublisher(kafka);
    closer.add(publisher.close);
    const edge = { sink: publisher.publish, redactionKey, close: closer.close };
    if (roles.size === 1 && roles.has("collector")) return { ...edge, pipeline: undefined, check: publisher.check };

    if (!config.publicUrl && roles.has("alerts")) log.warn("links in pages need publicUrl: the api role's address");
    await checkAtStart(options);
    const engines = await openEngines(options, closer).catch((error: unknown) => {
      if (!isDenied(error) && !isRefused(error)) throw error;
      throw new InputError(
        `A database refused to set up the tables: ${messageOf(error)} \`signals doctor\` says what to grant.`,
      );
    });
    const changeLog = createChangeLog(kafka);
    closer.add(changeLog.close);
    const pipeline = { ...engines, queue: createClusterQueue(engines, changeLog) };
    await moveReleasedIndex(pipeline);
    const [backlog, deadLetters] = [createBacklog(kafka), createDeadLetters(kafka)];
    closer.add(backlog.close);
    closer.add(deadLetters.close);
    return {
      ...edge,
      pipeline,
      stream: {
        backlog,
        deadLetters,
        consume: () =>
          startConsumer({ ...kafka, sink: refusingBadRecords(createIntake(pipeline, { isShared: true }).sink) }),
        own: pipeline.queue.own,
      },
      async check() {
        // A process that collects is ready as long as it can do that, or it would turn away traffic that Kafka can keep.
        if (roles.has("collector")) return publisher.check();
        await Promise.all([pipeline.warehouse.command("SELECT 1"), denyListVersion(pipeline.store.db)]);
      },
    };
  } catch (error) {
    await closer.close();
    throw error;
  }
}
