export const judges: string[] = [
  `CREATE TABLE "judgeQueue" (
     "sessionKey" text NOT NULL, "signalId" text NOT NULL, version integer NOT NULL, revision bigint NOT NULL,
     "writesVerdict" integer NOT NULL, "activeMs" bigint NOT NULL, "queuedMs" bigint NOT NULL,
     attempts integer NOT NULL, "dueMs" bigint NOT NULL, "leasedUntilMs" bigint NOT NULL,
     PRIMARY KEY ("sessionKey", "signalId"))`,
  `CREATE INDEX judge_queue_order ON "judgeQueue" ("signalId", attempts, "activeMs" DESC)`,
  `CREATE TABLE "judgeAnswers" (
     "sessionKey" text NOT NULL, "signalId" text NOT NULL, "requestHash" text NOT NULL, version integer NOT NULL,
     "conversationHash" text NOT NULL, status text NOT NULL, reason text NOT NULL, score double precision,
     step integer, "createdMs" bigint NOT NULL, PRIMARY KEY ("sessionKey", "signalId", "requestHash"))`,
  `CREATE TABLE "judgeSpend" (
     "dayMs" bigint NOT NULL, "signalId" text NOT NULL, calls integer NOT NULL, "costUsd" double precision NOT NULL,
     PRIMARY KEY ("dayMs", "signalId"))`,
  `CREATE TABLE "judgePauses" (
     "signalId" text PRIMARY KEY, cause text NOT NULL, problem text NOT NULL, failures integer NOT NULL,
     "untilMs" bigint NOT NULL)`,
  `CREATE TABLE labels (
     "sessionKey" text NOT NULL, "signalId" text NOT NULL, "sessionId" text NOT NULL, match integer NOT NULL,
     note text NOT NULL, actor text NOT NULL, "atMs" bigint NOT NULL, "scoredVersion" integer NOT NULL, status text,
     reason text NOT NULL, score double precision, PRIMARY KEY ("sessionKey", "signalId"))`,
  `CREATE INDEX labels_signal ON labels ("signalId", "scoredVersion")`,
  `CREATE TABLE reviews (
     "sessionKey" text NOT NULL, "signalId" text NOT NULL, version integer NOT NULL, draw text NOT NULL,
     lot bigint NOT NULL, "wasLabelled" integer NOT NULL, PRIMARY KEY ("sessionKey", "signalId", version))`,
];
