/**
 * The one writer of `facts`, `evidence` and `places`. Live work, backfills, judges and labels all come through it.
 *
 * A session has one row, which holds the verdicts of every detector and is replaced whole. The row is stored under its
 * *place*: its hour, environment and service. A write with revision R takes five steps.
 *
 * 1. It claims each session in `places`, with R and the place that the session is about to have.
 * 2. It reads the claims back, and the rows in the claimed places. It leaves alone a session with a claim above R.
 * 3. It writes the evidence of the new verdicts.
 * 4. It writes the new row, with the verdicts of other detectors carried over, and a tombstone in each other place.
 * 5. It reads the claims again. A session with a claim above R is *superseded*, and the caller evaluates it again.
 *
 * Each writer claims before it looks, so of two that race, at least one sees the other. The later one's tombstones
 * outrank the earlier one's row wherever and whenever that lands, so a session is never left in two places. And the
 * earlier one either finished before the later one read the row, or learns in step 5 that its verdicts may be lost.
 * No lock is needed. After a crash at any step, the session is still due, and the next write mends what was left.
 */
import { floorTo, HOUR_MS } from "../schemas/time.js";
import { columnsOfEntries, ENTRIES, entryOf, type Fact, type Place, type VerdictEntry } from "./facts.js";
import { factsOfSessions, keyList, rowsOfSessions, selectByKeys } from "./selection.js";
import { detectorName } from "./verdicts.js";
import type { Warehouse } from "./warehouse.js";

interface Claim extends Place {
  session: string;
  rev: number;
  /** The writer withdraws the session, and puts no row in this place. */
  gone: boolean;
}

interface StoredRow extends Claim {
  settledRev: number;
  sessionId: string;
  userId: string;
  entries: VerdictEntry[];
}

/** What is stored of a session: its claims, and its latest row in each place, the newest first. */
interface Stored {
  claims: Claim[];
  rows: StoredRow[];
}

const CLAIM = "session, hourMs, environment, service, rev, gone";

const placeOf = ({ hourMs, environment, service }: Place): Place => ({ hourMs, environment, service });
const isSamePlace = (a: Place, b: Place): boolean =>
  a.hourMs === b.hourMs && a.environment === b.environment && a.service === b.service;

async function readStored(warehouse: Warehouse, keys: string[]): Promise<Map<string, Stored>> {
  const stored = new Map<string, Stored>(keys.map((key) => [key, { claims: [], rows: [] }]));
  const claims = await selectByKeys<Claim>(
    warehouse,
    keys,
    (some) => `SELECT ${CLAIM} FROM places WHERE session IN ${keyList(some)}
               ORDER BY rev DESC LIMIT 1 BY session, hourMs, environment, service, gone`,
  );
  const rows = await selectByKeys<StoredRow>(
    warehouse,
    keys,
    (some) => `SELECT ${CLAIM}, settledRev, sessionId, userId, ${ENTRIES} AS entries
               FROM ${rowsOfSessions(some)} ORDER BY rev DESC`,
  );
  for (const claim of claims) stored.get(claim.session)?.claims.push(claim);
  for (const row of rows) stored.get(row.session)?.rows.push(row);
  return stored;
}

/** The claimed places that hold a row of the session, or may be about to. */
function occupiedPlaces({ claims, rows }: Stored): Place[] {
  const isVacated = (claim: Claim): boolean =>
    rows.some((row) => row.gone && row.rev >= claim.rev && isSamePlace(row, claim));
  return claims.filter((claim) => !claim.gone && !isVacated(claim)).map(placeOf);
}

interface Rows {
  facts: object[];
  evidence: object[];
}

function rowsOfFact({ columns, verdicts }: Fact, stored: Stored, rev: number): Rows {
  const { session } = columns;
  const [before] = stored.rows;
  const entries = new Map(before?.entries.map((entry) => [entry.detector, entry]));
  const evidence: object[] = [];
  for (const verdict of verdicts) {
    const entry = entryOf(verdict);
    // Evidence that no longer holds is replaced by a blank row.
    if (entry.hasEvidence || entries.get(entry.detector)?.hasEvidence) {
      const { reason, score, occurrences } = verdict.outcome;
      evidence.push({ detector: detectorName(verdict), session, rev, reason, score, occurrences });
    }
    entries.set(entry.detector, entry);
  }
  // Retention goes by this, and must not remove a row while an older one remains.
  const settledRev = Math.max(columns.settledRev, before?.settledRev ?? 0);
  const row = { ...columns, rev, settledRev, ...columnsOfEntries([...entries.values()]) };
  // A tombstone is a whole copy. If a crash lets only the tombstone land, the next write carries the verdicts from it.
  const left = occupiedPlaces(stored).filter((place) => !isSamePlace(place, columns));
  return { facts: [row, ...left.map((place) => ({ ...row, ...place, gone: true }))], evidence };
}

function rowsOfWithdrawal(session: string, stored: Stored, rev: number): Rows {
  // The ids stay, so that an erasure finds whatever is left of the session.
  const { sessionId = "", userId = "", entries = [] } = stored.rows[0] ?? {};
  const tombstone = { session, rev, settledRev: rev, gone: true, sessionId, userId };
  return {
    facts: occupiedPlaces(stored).map((place) => ({ ...tombstone, ...place })),
    evidence: entries.filter((entry) => entry.hasEvidence).map(({ detector }) => ({ detector, session, rev })),
  };
}

export interface Write {
  /** Taken before the sessions' records were read, so that a higher one has always seen at least as much. */
  revision: number;
  facts: Fact[];
  /** The keys of sessions that belong in no count. They lose all their verdicts. */
  withdrawn?: string[];
}

/** Gives the keys of the sessions that must be evaluated again, with a new revision. Repeating a write is harmless. */
export async function writeFacts(
  warehouse: Warehouse,
  { revision: rev, facts, withdrawn = [] }: Write,
): Promise<{ superseded: Set<string> }> {
  const nowhere = { hourMs: floorTo(rev / 1000, HOUR_MS), environment: "", service: "" };
  const claims: Claim[] = [
    ...facts.map(({ columns }) => ({ session: columns.session, ...placeOf(columns), rev, gone: false })),
    ...withdrawn.map((session) => ({ session, ...nowhere, rev, gone: true })),
  ];
  const keys = claims.map((claim) => claim.session);
  await warehouse.insert("places", claims);

  const factOfKey = new Map(facts.map((fact) => [fact.columns.session, fact]));
  const rows = [...(await readStored(warehouse, keys))].flatMap(([key, stored]) => {
    if (stored.claims.some((claim) => claim.rev > rev)) return [];
    const fact = factOfKey.get(key);
    return fact ? rowsOfFact(fact, stored, rev) : rowsOfWithdrawal(key, stored, rev);
  });
  for (const table of ["evidence", "facts"] as const) {
    await warehouse.insert(
      table,
      rows.flatMap((row) => row[table]),
    );
  }

  const later = await selectByKeys<{ session: string }>(
    warehouse,
    keys,
    (some) => `SELECT DISTINCT session FROM places WHERE session IN ${keyList(some)} AND rev > ${rev}`,
  );
  return { superseded: new Set(later.map((claim) => claim.session)) };
}

export interface Settled {
  /** Empty in a row that was converted from release 0.1 and has not been written since. */
  fingerprint: string;
  settledRevision: number;
  rev: number;
}

/** By key. A session that was never evaluated, or was withdrawn, is left out. */
export async function readSettled(warehouse: Warehouse, keys: string[]): Promise<Map<string, Settled>> {
  const rows = await selectByKeys<Settled & { session: string }>(
    warehouse,
    keys,
    (some) => `SELECT session, fingerprint, settledRev AS settledRevision, rev FROM ${factsOfSessions(some)}`,
  );
  return new Map(rows.map(({ session, ...settled }) => [session, settled]));
}
