export const erasure: string[] = [
  `CREATE TABLE denied (hash text PRIMARY KEY, "untilMs" bigint NOT NULL, revision bigint NOT NULL)`,
  `CREATE INDEX denied_revision ON denied (revision)`,
  `CREATE TABLE erasures (
     revision bigint PRIMARY KEY, "sessionKeys" text NOT NULL, "traceIds" text NOT NULL, "startedMs" bigint NOT NULL,
     "dueMs" bigint NOT NULL, "isScrubbed" integer NOT NULL)`,
  `CREATE TABLE "keptSessions" (hash text NOT NULL, "sessionKey" text NOT NULL, PRIMARY KEY (hash, "sessionKey"))`,
];
