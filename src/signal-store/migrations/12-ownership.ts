import type { Statement } from "../migrate.js";

export const ownership: Statement[] = [
  // `released-index.ts` moves their rows to the warehouse, and drops them.
  `ALTER TABLE traces RENAME TO "releasedTraces"`,
  `ALTER TABLE sessions RENAME TO "releasedSessions"`,
  `CREATE TABLE partitions (
     partition integer PRIMARY KEY, position bigint NOT NULL, evaluated bigint NOT NULL, "heardMs" bigint NOT NULL,
     queued integer NOT NULL, due integer NOT NULL, "oldestDueMs" bigint, "oldestActiveMs" bigint)`,
  `CREATE TABLE "outboxHandled" (consumer text NOT NULL, id bigint NOT NULL, PRIMARY KEY (consumer, id))`,
  `CREATE TABLE "denyListVersion" (value bigint NOT NULL)`,
  `INSERT INTO "denyListVersion" SELECT count(*) FROM denied`,
  // Workers write these all the time, which must not get in the way of a change to the signal's own row.
  `CREATE TABLE seen (
     "signalKey" text NOT NULL, version integer NOT NULL, "firstSeenMs" bigint NOT NULL, "lastSeenMs" bigint NOT NULL,
     PRIMARY KEY ("signalKey", version))`,
  `INSERT INTO seen SELECT key, "detectorVersion", "firstSeenMs", "lastSeenMs" FROM signals
   WHERE "firstSeenMs" IS NOT NULL AND "lastSeenMs" IS NOT NULL`,
  `ALTER TABLE signals DROP COLUMN "firstSeenMs"`,
  `ALTER TABLE signals DROP COLUMN "lastSeenMs"`,
  { postgres: `CREATE SEQUENCE revisions` },
  { postgres: `SELECT setval('revisions', value + 1) FROM revision` },
  { postgres: `DROP TABLE revision` },
  // A row would stay locked until its transaction ends. A sequence does not, but moving it forward takes two steps. The
  // latch covers those alone: ending the inner block with an exception lets go of it, and leaves the sequence as it is.
  {
    postgres: `CREATE FUNCTION next_revision(lowest bigint) RETURNS bigint LANGUAGE plpgsql AS $$
      DECLARE taken bigint;
      BEGIN
        PERFORM pg_advisory_xact_lock('revisions'::regclass::bigint);
        taken := setval('revisions', greatest(nextval('revisions'), lowest));
        RAISE SQLSTATE 'SG001';
      EXCEPTION WHEN SQLSTATE 'SG001' THEN RETURN taken;
      END $$`,
  },
];
