export const labelAnswers: string[] = [
  `CREATE TABLE "labelAnswers" (
     "sessionKey" text NOT NULL, "signalId" text NOT NULL, actor text NOT NULL, match integer NOT NULL,
     note text NOT NULL, "atMs" bigint NOT NULL, PRIMARY KEY ("sessionKey", "signalId", actor))`,
  `CREATE INDEX label_answers_signal ON "labelAnswers" ("signalId")`,
  `INSERT INTO "labelAnswers" SELECT "sessionKey", "signalId", actor, match, note, "atMs" FROM labels`,
  `ALTER TABLE labels ADD COLUMN "regressedMs" bigint`,
  `ALTER TABLE reviews ADD COLUMN "heldBy" text NOT NULL DEFAULT ''`,
  `ALTER TABLE reviews ADD COLUMN "heldUntilMs" bigint NOT NULL DEFAULT 0`,
];
