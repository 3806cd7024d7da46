import { InputError } from "../schemas/errors.js";
import { DAY_MS, HOUR_MS } from "../schemas/time.js";
import { finishIfEmpty } from "./conversion.js";
import { createRollups } from "./rollups/rebuild.js";
import { BY_WEEK, DURABLE, NO_STATISTICS, SETTLED, WEEK_MS } from "./table-settings.js";
import type { Warehouse } from "./warehouse.js";

const SESSION_COLUMNS = `
  session UUID, rev UInt64 CODEC(ZSTD(1)),
  written DateTime('UTC') MATERIALIZED toDateTime(intDiv(rev, 1000000), 'UTC'),
  startedMs Int64 CODEC(T64, LZ4), endedMs Int64 CODEC(T64, LZ4),
  sessionId String CODEC(ZSTD(1)), userId String CODEC(ZSTD(1)),
  userHash UInt64 MATERIALIZED if(userId = '', 0, cityHash64(userId)),
  release LowCardinality(String), promptVersion LowCardinality(String),
  environment LowCardinality(String), service LowCardinality(String),
  models Array(LowCardinality(String)), providers Array(LowCardinality(String)), tools Array(LowCardinality(String)),
  cohorts Map(LowCardinality(String), String), traces UInt32, costUsd Float64`;

/**
 * Append only. Each statement must be safe to run twice: ClickHouse has no transactions, and several processes may
 * migrate at once.
 */
const MIGRATIONS: string[][] = [
  [
    // `position` is where the trace first arrived, in epoch microseconds. Sessions fall due in about that order, so
    // a worker reads neighbouring rows. Of two versions of one span the longer wins, whichever came first.
    `CREATE TABLE IF NOT EXISTS records (
       position UInt64 CODEC(Delta, ZSTD(1)), traceId String CODEC(ZSTD(1)),
       kind Enum8('span' = 1, 'log' = 2, 'message' = 3), id String CODEC(ZSTD(1)), body String CODEC(ZSTD(1)),
       weight UInt64 MATERIALIZED if(kind = 'message', 0, bitShiftLeft(length(body), 16) + CRC32(body) % 65536)
         CODEC(T64, ZSTD(1)),
       received DateTime('UTC') MATERIALIZED toDateTime(intDiv(position, 1000000), 'UTC') CODEC(Delta, ZSTD(1))
     ) ENGINE = ReplacingMergeTree(weight) PARTITION BY toDate(received) ORDER BY (position, traceId, kind, id)
     SETTINGS ${DURABLE}, index_granularity = 1024, min_compress_block_size = 1048576, merge_selector_base = 20`,
    // A message that many traces share, such as a system prompt, is sent once and copied to each by the engine.
    `CREATE TABLE IF NOT EXISTS records_intake (places String, kind String, id String, body String) ENGINE = Null`,
    `CREATE MATERIALIZED VIEW IF NOT EXISTS records_fan_out TO records AS
       SELECT toUInt64(splitByChar(':', place)[1]) AS position, splitByChar(':', place)[2] AS traceId, kind, id, body
       FROM records_intake ARRAY JOIN splitByChar(',', places) AS place`,
    `CREATE TABLE IF NOT EXISTS verdicts (
       signal LowCardinality(String), version UInt32, ${SESSION_COLUMNS},
       status Enum8('withdrawn' = 0, 'out_of_scope' = 1, 'not_sampled' = 2, 'pending' = 3, 'error' = 4,
                    'no_match' = 5, 'match' = 6),
       live Bool, reason String CODEC(ZSTD(1)), score Nullable(Float64),
       occurrences Array(Tuple(atMs Int64, release String, traceId String, spanId String, seq Nullable(Int32),
                               summary String)) CODEC(ZSTD(1)),
       occurrenceCount UInt32, affectedTraces UInt32, firstMs Int64, lastMs Int64
     ) ENGINE = ReplacingMergeTree(rev) PARTITION BY toDate(written) ORDER BY (signal, version, session)
     SETTINGS ${DURABLE}, ${SETTLED}`,
    `CREATE TABLE IF NOT EXISTS sessions (
       ${SESSION_COLUMNS}, withdrawn Bool, named Bool, hasContent Bool, partial Bool, failures UInt32,
       scores Map(LowCardinality(String), Float64)
     ) ENGINE = ReplacingMergeTree(rev) PARTITION BY toDate(written) ORDER BY session SETTINGS ${DURABLE}, ${SETTLED}`,
  ],
  [
    `CREATE TABLE IF NOT EXISTS texts (
       session UUID, day Date, rev UInt64 CODEC(ZSTD(1)), traceIds Array(String) CODEC(ZSTD(1)),
       opening String CODEC(ZSTD(1)), text String CODEC(ZSTD(3))
     ) ENGINE = ReplacingMergeTree(rev) PARTITION BY day ORDER BY session
     SETTINGS ${DURABLE}, index_granularity = 128, min_compress_block_size = 1048576, merge_selector_base = 20, ${NO_STATISTICS}`,
  ],
  // These replace `verdicts` and `sessions`, which `conversion.ts` converts and then drops.
  [
    // `hash` makes the stamps of rollups. `earliestMs` tells whether a resolve may divide a session's verdicts.
    `CREATE TABLE IF NOT EXISTS facts (
       hourMs Int64, environment LowCardinality(String), service LowCardinality(String), session UUID,
       rev UInt64 CODEC(ZSTD(1)), gone Bool, fingerprint String CODEC(ZSTD(1)), settledRev UInt64 CODEC(ZSTD(1)),
       startedMs Int64 CODEC(T64, LZ4), endedMs Int64 CODEC(T64, LZ4),
       sessionId String CODEC(ZSTD(1)), userId String CODEC(ZSTD(1)),
       release LowCardinality(String), promptVersion LowCardinality(String),
       models Array(LowCardinality(String)), providers Array(LowCardinality(String)), tools Array(LowCardinality(String)),
       cohorts Map(LowCardinality(String), String), traces UInt32, costUsd Float64,
       inputTokens Float64, outputTokens Float64, durationMs Float64,
       named Bool, hasContent Bool, partial Bool, failures UInt32, scores Map(LowCardinality(String), Float64),
       verdicts Nested(
         detector LowCardinality(String),
         status Enum8('out_of_scope' = 1, 'not_sampled' = 2, 'pending' = 3, 'error' = 4, 'no_match' = 5, 'match' = 6),
         live Bool, occurrences UInt32, traces UInt32, firstMs Int64, lastMs Int64, hasEvidence Bool),
       metrics Map(LowCardinality(String), Float64),
       userHash UInt64 MATERIALIZED if(userId = '', 0, cityHash64(userId)),
       matched Array(LowCardinality(String))
         MATERIALIZED arrayFilter((name, status) -> status = 'match', verdicts.detector, verdicts.status),
       earliestMs Int64 MATERIALIZED if(gone, hourMs + ${HOUR_MS},
         arrayMin(arrayPushFront(arrayFilter(ms -> ms > 0, verdicts.lastMs), endedMs))) CODEC(T64, LZ4),
       hash UInt64 MATERIALIZED cityHash64(hourMs, environment, service, session, rev, verdicts.status),
       PROJECTION stamps (
         SELECT hourMs, environment, service, sum(hash), count(), min(earliestMs) GROUP BY hourMs, environment, service)
     ) ENGINE = ReplacingMergeTree(rev) PARTITION BY ${BY_WEEK} ORDER BY (hourMs, environment, service, session)
     SETTINGS ${DURABLE}, ${SETTLED}, index_granularity = 1024, deduplicate_merge_projection_mode = 'rebuild'`,
    `CREATE TABLE IF NOT EXISTS evidence (
       detector LowCardinality(String), session UUID, rev UInt64 CODEC(ZSTD(1)),
       reason String CODEC(ZSTD(1)), score Nullable(Float64),
       occurrences Array(Tuple(atMs Int64, release String, traceId String, spanId String, seq Nullable(Int32),
                               summary String)) CODEC(ZSTD(1))
     ) ENGINE = ReplacingMergeTree(rev) PARTITION BY intDiv(rev, ${WEEK_MS * 1000}) ORDER BY (detector, session)
     SETTINGS ${DURABLE}, ${SETTLED}, index_granularity = 1024`,
    // Every write looks up its sessions here, in each partition, so the partitions are few and the granules small.
    `CREATE TABLE IF NOT EXISTS places (
       session UUID, hourMs Int64, environment LowCardinality(String), service LowCardinality(String), gone Bool,
       rev UInt64 CODEC(ZSTD(1))
     ) ENGINE = ReplacingMergeTree(rev) PARTITION BY intDiv(hourMs, ${8 * WEEK_MS})
     ORDER BY (session, hourMs, environment, service, gone)
     SETTINGS ${DURABLE}, ${SETTLED}, index_granularity = 256, min_compress_block_size = 4096`,
    `CREATE TABLE IF NOT EXISTS conversion (
       round UInt64, step UInt32, cursor Nullable(UUID), sessions UInt64, totals Map(String, UInt64), isDone Bool
     ) ENGINE = ReplacingMergeTree ORDER BY (isDone, round, step) SETTINGS ${DURABLE}`,
  ],
  [
    `CREATE TABLE IF NOT EXISTS pieces (
       position UInt64 CODEC(Delta, ZSTD(1)), traceId String CODEC(ZSTD(1)), digest String CODEC(ZSTD(1)),
       version UInt64 CODEC(ZSTD(1)), records String CODEC(ZSTD(3)), messages String CODEC(ZSTD(3))
     ) ENGINE = ReplacingMergeTree(version) PARTITION BY intDiv(position, ${DAY_MS * 1000})
     ORDER BY (position, traceId, digest)
     SETTINGS ${DURABLE}, index_granularity = 256, min_compress_block_size = 1048576, merge_selector_base = 20, ${NO_STATISTICS}`,
    // Every write looks up its traces here, so the granules are small.
    `CREATE TABLE IF NOT EXISTS traces (
       traceId String, digest String, position UInt64 CODEC(T64, ZSTD(1)), bytes UInt64 CODEC(T64, ZSTD(1)),
       claims Array(Tuple(session String, rank UInt8, user String, service String, environment String)),
       roots Array(String), hasStep Bool, hasSpans Bool, startMs Int64 CODEC(T64, ZSTD(1)),
       activeMs Int64 CODEC(T64, ZSTD(1)), receivedMs Int64 CODEC(T64, ZSTD(1)), sessions Array(UUID),
       name String, scope String, joined UInt64 MATERIALIZED length(sessions)
     ) ENGINE = ReplacingMergeTree(joined) PARTITION BY intDiv(receivedMs, ${DAY_MS}) ORDER BY (traceId, digest, position)
     SETTINGS ${DURABLE}, ${SETTLED}, index_granularity = 512, min_compress_block_size = 16384,
       default_compression_codec = 'ZSTD(1)', merge_selector_base = 10, ${NO_STATISTICS}`,
    // A trace leaves its session when its first piece expires.
    `CREATE TABLE IF NOT EXISTS members (
       session UUID, traceId String, pieces UInt32, gone Bool, sessionId String, named Bool, environment String,
       service String, userId String, isSplit Bool, hasStep Bool, positions Array(UInt64), bytes UInt64,
       activeMs Int64 CODEC(T64, ZSTD(1)), receivedMs Int64 CODEC(T64, ZSTD(1)), isReleased Bool, settled String,
       firstPosition UInt64 MATERIALIZED arrayMin(positions) CODEC(T64, ZSTD(1)),
       INDEX ids sessionId TYPE bloom_filter(0.001) GRANULARITY 16
     ) ENGINE = ReplacingMergeTree(pieces) PARTITION BY intDiv(firstPosition, ${DAY_MS * 1000}) ORDER BY (session, traceId)
     SETTINGS ${DURABLE}, ${SETTLED}, index_granularity = 512, min_compress_block_size = 16384,
       default_compression_codec = 'ZSTD(1)', merge_selector_base = 10, ${NO_STATISTICS}`,
    `CREATE TABLE IF NOT EXISTS changes (\`offset\` UInt64, changes String CODEC(ZSTD(1)))
     ENGINE = MergeTree PARTITION BY intDiv(\`offset\`, 10000) ORDER BY \`offset\`
     SETTINGS ${DURABLE}, merge_selector_base = 20, ${NO_STATISTICS}`,
    // `records` is only read from now on.
    "DROP VIEW IF EXISTS records_fan_out",
    "DROP TABLE IF EXISTS records_intake",
  ],
];

export async function migrateWarehouse(warehouse: Warehouse): Promise<void> {
  await warehouse.command(
    `CREATE TABLE IF NOT EXISTS migrations (version UInt32) ENGINE = ReplacingMergeTree ORDER BY version SETTINGS ${DURABLE}`,
  );
  const [row] = await warehouse.select<{ done: number }>("SELECT max(version) AS done FROM migrations");
  const done = row?.done ?? 0;
  if (done > MIGRATIONS.length) {
    throw new InputError(`The warehouse was written by a newer release (format ${done}). Upgrade llm-signals.`);
  }
  for (const [index, statements] of MIGRATIONS.entries()) {
    if (index < done) continue;
    for (const statement of statements) await warehouse.command(statement);
    await warehouse.insert("migrations", [{ version: index + 1 }]);
  }
  await createRollups(warehouse);
  await finishIfEmpty(warehouse);
}
