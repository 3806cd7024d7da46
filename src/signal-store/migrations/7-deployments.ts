export const deployments: string[] = [
  `CREATE TABLE deployments (
     service text NOT NULL, environment text NOT NULL, release text NOT NULL, "firstSeenMs" bigint NOT NULL,
     "lastSeenMs" bigint NOT NULL, PRIMARY KEY (service, environment, release))`,
  // Without these, the first staging session after an upgrade would look like a server that has no production.
  `INSERT INTO deployments
     SELECT service, environment, '', min("activeMs"), max("activeMs") FROM sessions GROUP BY service, environment`,
  `ALTER TABLE signals ADD COLUMN "resolvedService" text`,
];
