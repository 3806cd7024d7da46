/** What keeps the server's own work honest: when each job last succeeded, and the time that retention believes. */
export const upkeep = [
  `CREATE TABLE "jobRuns" (name text PRIMARY KEY, "succeededMs" bigint, error text)`,
  `CREATE TABLE clock ("trustedMs" bigint NOT NULL, "jumpedToMs" bigint)`,
  // The last revision is the time of the last write, in microseconds.
  `INSERT INTO clock ("trustedMs") SELECT value / 1000 FROM revision`,
];
