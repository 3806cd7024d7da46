/** Which release of which service has run in which environment, and when. */
import { floorTo, MINUTE_MS } from "../../schemas/time.js";
import { chunksOf, type Db } from "../store.js";

/** Each label is "" for spans that lack it. Times are those of the spans. */
export interface Deployment {
  service: string;
  environment: string;
  release: string;
  firstSeenMs: number;
  /** It may be up to a minute behind. */
  lastSeenMs: number;
}

declare module "../tables.js" {
  interface Tables {
    deployments: Deployment;
    /** Releases as migration 1 recorded them, with no service or environment. */
    releases: { release: string; firstSeenMs: number };
  }
}

export const deploymentKey = ({ service, environment, release }: Omit<Deployment, `${string}Ms`>): string =>
  `${service}\n${environment}\n${release}`;

/** A release of which only the name and the first time are known. It counts for every service, as production. */
export const isUnplaced = ({ lastSeenMs }: Deployment): boolean => lastSeenMs === 0;

const unplaced = (row: Pick<Deployment, "release" | "firstSeenMs">): Deployment => ({
  ...row,
  service: "",
  environment: "",
  lastSeenMs: 0,
});

/** Widens the stored times. `seen` holds each deployment once. */
export async function recordDeployments(tx: Db, seen: Deployment[]): Promise<void> {
  // Writers that take their rows in one order cannot deadlock, and a time that moves once a minute is seldom written.
  const rows = seen
    .map((row) => ({
      ...row,
      lastSeenMs: row.lastSeenMs && Math.max(row.firstSeenMs, floorTo(row.lastSeenMs, MINUTE_MS)),
    }))
    .sort((a, b) => (deploymentKey(a) < deploymentKey(b) ? -1 : 1));
  for (const chunk of chunksOf(rows)) {
    await tx
      .insertInto("deployments")
      .values(chunk)
      .onConflict((conflict) =>
        conflict
          .columns(["service", "environment", "release"])
          .doUpdateSet((eb) => {
            const wider = (column: "firstSeenMs" | "lastSeenMs", operator: "<" | ">") =>
              eb
                .case()
                .when(`excluded.${column}`, operator, eb.ref(`deployments.${column}`))
                .then(eb.ref(`excluded.${column}`))
                .else(eb.ref(`deployments.${column}`))
                .end();
            return { firstSeenMs: wider("firstSeenMs", "<"), lastSeenMs: wider("lastSeenMs", ">") };
          })
          .where(({ or, eb, ref }) =>
            or([
              eb("excluded.firstSeenMs", "<", ref("deployments.firstSeenMs")),
              eb("excluded.lastSeenMs", ">", ref("deployments.lastSeenMs")),
            ]),
          ),
      )
      .execute();
  }
}

/** Oldest first. */
export async function readDeployments(db: Db): Promise<Deployment[]> {
  const placed = await db.selectFrom("deployments").selectAll().orderBy("release").execute();
  const rest = await db.selectFrom("releases").selectAll().orderBy("release").execute();
  return [...placed, ...rest.map(unplaced)].sort((a, b) => a.firstSeenMs - b.firstSeenMs);
}
