export const feedback: string[] = [
  `CREATE TABLE feedback (
     "sessionId" text NOT NULL, "sessionKey" text, "atMs" bigint NOT NULL, scores text NOT NULL,
     comment text NOT NULL, "traceId" text NOT NULL, turn integer NOT NULL, "logId" text UNIQUE)`,
  `CREATE INDEX feedback_id ON feedback ("sessionId")`,
  `CREATE INDEX feedback_key ON feedback ("sessionKey")`,
  `INSERT INTO feedback SELECT id, key, "receivedMs", scores, '', '', 0, NULL FROM sessions WHERE scores <> '{}'`,
  `INSERT INTO feedback SELECT "sessionId", NULL, "receivedMs", scores, '', '', 0, NULL FROM "earlyScores"`,
  `DROP TABLE "earlyScores"`,
  `ALTER TABLE sessions DROP COLUMN scores`,
];
