export const facts: string[] = [
  `ALTER TABLE signals ADD COLUMN key text NOT NULL DEFAULT ''`,
  `UPDATE signals SET key = id`,
  `CREATE TABLE "signalKeys" (key text PRIMARY KEY)`,
  `INSERT INTO "signalKeys" SELECT id FROM signals`,
  `DROP TABLE changes`,
  `ALTER TABLE backfills ADD COLUMN "startRevision" bigint NOT NULL DEFAULT 0`,
  // Sessions are now taken in another order, so a backfill that is under way starts again.
  `UPDATE backfills SET "cursorMs" = ${Number.MAX_SAFE_INTEGER}, "cursorKey" = '', done = 0 WHERE "finishedMs" IS NULL`,
];
