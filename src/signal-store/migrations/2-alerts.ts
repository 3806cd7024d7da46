export const alerts: string[] = [
  `CREATE TABLE "alertStates" ("signalId" text PRIMARY KEY, state text, checkpoint text)`,
  `CREATE TABLE pages (
     id bigint PRIMARY KEY, "signalId" text NOT NULL, "dedupKey" text NOT NULL, opens integer NOT NULL,
     page text NOT NULL, "heldUntilMs" bigint NOT NULL, "createdMs" bigint NOT NULL)`,
  `CREATE INDEX pages_key ON pages ("dedupKey", id)`,
  `CREATE INDEX pages_signal ON pages ("signalId", id)`,
  `CREATE TABLE deliveries (
     "pageId" bigint NOT NULL, channel text NOT NULL, state text NOT NULL, attempts integer NOT NULL,
     "dueMs" bigint NOT NULL, "updatedMs" bigint NOT NULL, error text, PRIMARY KEY ("pageId", channel))`,
  `CREATE INDEX deliveries_pending ON deliveries (channel, "pageId") WHERE state = 'pending'`,
];
