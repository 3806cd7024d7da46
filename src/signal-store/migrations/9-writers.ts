export const writers: string[] = [
  `CREATE TABLE writers (
     "signalId" text PRIMARY KEY, source text NOT NULL, actor text NOT NULL, "atMs" bigint NOT NULL,
     "hadFile" integer NOT NULL, text text)`,
  // The API signs a request with no name as "api" or with its token, and the command always sends a name.
  `INSERT INTO writers
     SELECT "signalId", CASE WHEN actor = 'api' OR actor LIKE 'token %' THEN 'api' ELSE 'file' END, actor, "atMs", 1, NULL
     FROM history WHERE revision IN (
       SELECT max(revision) FROM history WHERE action IN ('created', 'updated', 'new version') GROUP BY "signalId")`,
  `CREATE TABLE "formerIds" (
     id text PRIMARY KEY, "signalId" text, content text NOT NULL, actor text NOT NULL, "atMs" bigint NOT NULL)`,
  `CREATE TABLE digests (channel text PRIMARY KEY, "sentDueMs" bigint NOT NULL, "retryMs" bigint NOT NULL)`,
];
