/**
 * A label can regress a resolved signal, and correcting that label resolves the signal again. The label that did it is
 * marked. The regression stands if anything else has shown the failure meanwhile: the alert, the detector or a label.
 */
import type { Pipeline } from "../ingest/pipeline.js";
import { ConflictError } from "../schemas/errors.js";
import { readSessionRows } from "../sessions/lookup.js";
import { loadSessions } from "../sessions/stored-sessions.js";
import { type LabelRow, markRegression, readLabels } from "../signal-store/labels/labels.js";
import { announce, listIncidents } from "../signal-store/pages/incidents.js";
import {
  firstQualifying,
  regressesOnOneMatch,
  regressIfQualifying,
  type Sighting,
} from "../signal-store/releases/regression.js";
import type { Act } from "../signal-store/signals/history.js";
import { detectorOf, type StoredSignal, updateSignal } from "../signal-store/signals/signals.js";
import type { Db } from "../signal-store/store.js";
import { readVerdicts, readVerdictsOfSessions } from "../warehouse/evidence.js";

/** How many of the newest matches are searched for one that bears out a regression. */
const MATCHES_READ = 5000;

type Deciding = Act & { production: readonly string[] | undefined };

/** Where the detector saw it in each session, or else the start of the session. */
export async function sightingsIn(pipeline: Pipeline, signal: StoredSignal, keys: string[]): Promise<Sighting[]> {
  const verdicts = await readVerdictsOfSessions(pipeline.warehouse, [detectorOf(signal)], keys);
  const matches = new Map(verdicts.filter(({ status }) => status === "match").map((one) => [one.sessionKey, one]));
  const missed = await loadSessions(
    pipeline,
    keys.filter((key) => !matches.has(key)),
  );
  return (await readSessionRows(pipeline, keys)).flatMap(({ key: sessionKey, environment, service }) => {
    const session = missed.get(sessionKey);
    const start = session ? [{ atMs: session.startedAt.getTime(), release: session.release }] : [];
    const places = matches.get(sessionKey)?.occurrences ?? start;
    return places.map(({ atMs, release }) => ({ sessionKey, environment, service, atMs, release }));
  });
}

/** Says whether the signal regressed. Throws `ConflictError` if it would, and may not. */
export async function regressByLabel(
  tx: Db,
  signal: StoredSignal,
  sightings: Sighting[],
  { mayRegress, ...deciding }: Deciding & { mayRegress: boolean },
): Promise<boolean> {
  const first = signal.status === "resolved" ? await firstQualifying(tx, signal, sightings, deciding) : undefined;
  if (!first) return false;
  if (!mayRegress) {
    const paged = signal.owner ? `pages ${signal.owner}` : "sends a page";
    throw new ConflictError(
      `"${signal.id}" is resolved, and this session came after the fix. A match regresses the signal and ${paged}.`,
    );
  }
  await regressIfQualifying(tx, signal, [first], deciding);
  await markRegression(tx, { signalId: signal.id, sessionKey: first.sessionKey }, deciding.nowMs);
  return true;
}

/** Whether the label brought about the regression that the signal is in now. */
export function isCauseOfRegression(label: LabelRow | undefined, { status, resolvedMs }: StoredSignal): boolean {
  return status === "regressed" && (label?.regressedMs ?? -1) >= (resolvedMs ?? Infinity);
}

/** What would have regressed the signal by now, had `cause` not done it first. */
export async function otherSightings(pipeline: Pipeline, signal: StoredSignal, cause: LabelRow): Promise<Sighting[]> {
  const fromMs = signal.resolvedMs ?? 0;
  const labels = await readLabels(pipeline.store.db, signal.id);
  const query = { window: { fromMs, toMs: Number.MAX_SAFE_INTEGER }, status: "match", limit: MATCHES_READ } as const;
  const isDecisive = signal.definition.detector && regressesOnOneMatch(signal);
  const detected = isDecisive ? await readVerdicts(pipeline.warehouse, detectorOf(signal), query) : [];
  const confirmed = labels.filter(({ match, atMs }) => match && atMs >= fromMs);
  const keys = new Set([...detected, ...confirmed].map(({ sessionKey }) => sessionKey));
  for (const { sessionKey } of [cause, ...labels.filter(({ match }) => !match)]) keys.delete(sessionKey);
  return sightingsIn(pipeline, signal, [...keys]);
}

/** Says whether the signal is resolved again. The fix keeps its time and release, and the open page is closed. */
export async function undoRegression(
  tx: Db,
  signal: StoredSignal,
  { cause, others }: { cause: LabelRow; others: Sighting[] },
  deciding: Deciding,
): Promise<boolean> {
  await markRegression(tx, cause, null);
  const incidents = await listIncidents(tx, signal.id);
  if (incidents.some(({ closedMs }) => (closedMs ?? Infinity) > (signal.resolvedMs ?? 0))) return false;
  const other = await firstQualifying(tx, signal, others, deciding);
  if (other) {
    // If that one is a label too, correcting it in turn undoes the regression.
    await markRegression(tx, { signalId: signal.id, sessionKey: other.sessionKey }, cause.regressedMs);
    return false;
  }
  await updateSignal(tx, signal.id, { status: "resolved" });
  const reason = "Resolved again: the label that regressed it was corrected.";
  await announce(tx, signal, { type: "resolved", reason, actor: deciding.actor, nowMs: deciding.nowMs });
  return true;
}
