export const cases: string[] = [
  `CREATE TABLE cases (
     "signalId" text NOT NULL, id text NOT NULL, "sessionKey" text, revision bigint NOT NULL, body text NOT NULL,
     PRIMARY KEY ("signalId", id))`,
  `CREATE UNIQUE INDEX cases_session ON cases ("sessionKey", "signalId")`,
];
