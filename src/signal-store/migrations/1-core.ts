export const core: string[] = [
  `CREATE TABLE revision (value bigint NOT NULL)`,
  `INSERT INTO revision VALUES (0)`,
  `CREATE TABLE leases (name text PRIMARY KEY, holder text NOT NULL, "untilMs" bigint NOT NULL)`,
  `CREATE TABLE signals (
     id text PRIMARY KEY, definition text NOT NULL, "detectorVersion" integer NOT NULL, status text NOT NULL,
     owner text NOT NULL, "createdMs" bigint NOT NULL, "watchRevision" bigint NOT NULL, "alertFromMs" bigint NOT NULL,
     "mutedUntilMs" bigint, "resolvedMs" bigint, "resolvedRelease" text, "resolvedBelow" double precision,
     "fixUrl" text, "firstSeenMs" bigint, "lastSeenMs" bigint)`,
  `CREATE TABLE versions (
     "signalId" text NOT NULL, version integer NOT NULL, detector text NOT NULL, "createdMs" bigint NOT NULL,
     PRIMARY KEY ("signalId", version))`,
  `CREATE TABLE history (
     revision bigint PRIMARY KEY, "signalId" text NOT NULL, "atMs" bigint NOT NULL, actor text NOT NULL,
     action text NOT NULL, note text NOT NULL)`,
  `CREATE INDEX history_signal ON history ("signalId", revision)`,
  `CREATE TABLE incidents (
     id text PRIMARY KEY, "signalId" text NOT NULL, "detectorVersion" integer NOT NULL, "openedMs" bigint NOT NULL,
     "closedMs" bigint)`,
  `CREATE INDEX incidents_signal ON incidents ("signalId", "openedMs")`,
  `CREATE UNIQUE INDEX incidents_open ON incidents ("signalId") WHERE "closedMs" IS NULL`,
  `CREATE TABLE outbox (id bigint PRIMARY KEY, event text NOT NULL, "createdMs" bigint NOT NULL)`,
  `CREATE TABLE "outboxCursors" (consumer text PRIMARY KEY, position bigint NOT NULL)`,
  `CREATE TABLE changes (
     revision bigint NOT NULL, "signalId" text NOT NULL, "fromMs" bigint NOT NULL, PRIMARY KEY (revision, "signalId"))`,
  `CREATE TABLE releases (release text PRIMARY KEY, "firstSeenMs" bigint NOT NULL)`,
  `CREATE TABLE traces (
     id text PRIMARY KEY, "sessionKey" text, "sessionClaim" text, "environmentClaim" text, "serviceClaim" text,
     "userClaim" text, "hasRoot" integer NOT NULL, positions text NOT NULL, bytes bigint NOT NULL,
     "receivedMs" bigint NOT NULL)`,
  `CREATE INDEX traces_session ON traces ("sessionKey", "hasRoot")`,
  `CREATE TABLE sessions (
     key text PRIMARY KEY, id text NOT NULL, environment text NOT NULL, service text NOT NULL, named integer NOT NULL,
     scores text NOT NULL, "receivedMs" bigint NOT NULL, "activeMs" bigint NOT NULL, "evaluatedActiveMs" bigint,
     "queuedMs" bigint, "dueMs" bigint, "touchedRevision" bigint NOT NULL, "leaseRevision" bigint,
     "leasedUntilMs" bigint NOT NULL, fingerprint text NOT NULL, "settledRevision" bigint NOT NULL)`,
  `CREATE INDEX sessions_id ON sessions (id)`,
  `CREATE INDEX sessions_due ON sessions ("dueMs", "activeMs") WHERE "dueMs" IS NOT NULL`,
  `CREATE INDEX sessions_received ON sessions ("receivedMs", key)`,
  `CREATE TABLE "earlyScores" ("sessionId" text PRIMARY KEY, scores text NOT NULL, "receivedMs" bigint NOT NULL)`,
  `CREATE TABLE backfills (
     "signalId" text NOT NULL, "detectorVersion" integer NOT NULL, "fromMs" bigint NOT NULL,
     "cursorMs" bigint NOT NULL, "cursorKey" text NOT NULL, total integer NOT NULL, done integer NOT NULL,
     "finishedMs" bigint, PRIMARY KEY ("signalId", "detectorVersion"))`,
  `CREATE TABLE counters (
     "dayMs" bigint NOT NULL, name text NOT NULL, value bigint NOT NULL, PRIMARY KEY ("dayMs", name))`,
];
