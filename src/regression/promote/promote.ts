/** Adds sessions to a signal's dataset in the signal store. */
import type { Redactor } from "../../collector/redaction/redactor.js";
import { createStoredRunner } from "../../detectors/judge/stored-runner.js";
import type { Pipeline } from "../../ingest/pipeline.js";
import { representativeSessions } from "../../measures/representatives.js";
import type { Dataset, Promotion } from "../../schemas/api/cases.js";
import type { Case } from "../../schemas/case.js";
import { canonicalJson, sha256 } from "../../schemas/case-id.js";
import { InputError } from "../../schemas/errors.js";
import type { Selection } from "../../schemas/selection.js";
import type { Session } from "../../schemas/session.js";
import { DAY_MS } from "../../schemas/time.js";
import { getSessionRow } from "../../sessions/lookup.js";
import { loadSessions } from "../../sessions/stored-sessions.js";
import { addCases, type NewCase, readCaseRows } from "../../signal-store/cases/cases.js";
import { type Act, recordHistory } from "../../signal-store/signals/history.js";
import { detectorOf, type StoredSignal } from "../../signal-store/signals/signals.js";
import { counted } from "../../text/figures.js";
import { readVerdictsOfSessions } from "../../warehouse/evidence.js";
import { readMetric } from "../../warehouse/metrics.js";
import { createScorer } from "../replay/score.js";
import { type Candidate, type Cutter, cutCase } from "./cut.js";

/** Some sessions make no case, so more are drawn than are wanted. */
const spareFor = (limit: number): number => 2 * limit + 10;

export interface Promoter extends Pipeline {
  redactor: Redactor;
  publicUrl(): string;
}

export interface PromoteOptions extends Act {
  limit: number;
  window: Selection;
  /** Ids or keys. */
  sessions?: string[] | undefined;
  examples?: boolean;
  labelled?: boolean;
}

/** A session to try. It is read only when its turn comes. */
interface Pick {
  label: string;
  sessionKey: string | null;
  load(): Promise<Candidate | string>;
}

interface Stored {
  sessionKey: string;
  sessionId: string;
  match: boolean;
  note?: string | undefined;
  isLabelled?: boolean;
}

function storedPick(
  promoter: Promoter,
  signal: StoredSignal,
  { sessionKey, sessionId, match, note, isLabelled }: Stored,
): Pick {
  async function load(): Promise<Candidate | string> {
    const session = (await loadSessions(promoter, [sessionKey])).get(sessionKey);
    if (!session) return "its content has expired";
    const [verdict] = match ? await readVerdictsOfSessions(promoter.warehouse, [detectorOf(signal)], [sessionKey]) : [];
    const seqs = verdict?.occurrences.flatMap(({ seq }) => seq ?? []) ?? [];
    // Without publicUrl the address is a local one, which means nothing in a repository.
    const url = promoter.config.publicUrl && `${promoter.publicUrl()}/signals/${signal.id}`;
    const source = { session: sessionId, note, url };
    const isMissed = Boolean(match && isLabelled && signal.definition.detector && verdict?.status !== "match");
    return { session, kind: match ? "failure" : "boundary", seqs, source, isMissed };
  }
  return { label: sessionId, sessionKey, load };
}

async function picksOf(promoter: Promoter, signal: StoredSignal, options: PromoteOptions): Promise<Pick[]> {
  const { db } = promoter.store;
  if (options.examples) {
    return signal.definition.examples.map(({ session, match, note, file }, index) => {
      const label = file ?? `example ${index + 1}`;
      const candidate: Candidate = {
        session,
        kind: match ? "failure" : "boundary",
        seqs: [],
        source: { session: label, note },
      };
      return { label, sessionKey: null, load: async () => candidate };
    });
  }
  const labels = db.selectFrom("labels").selectAll().where("signalId", "=", signal.id);
  if (options.sessions) {
    const picks: Pick[] = [];
    for (const idOrKey of options.sessions) {
      const { key, id } = await getSessionRow(promoter, idOrKey);
      const label = await labels.where("sessionKey", "=", key).executeTakeFirst();
      picks.push(
        storedPick(promoter, signal, {
          sessionKey: key,
          sessionId: id,
          match: label?.match !== 0,
          note: label?.note,
          isLabelled: Boolean(label),
        }),
      );
    }
    return picks;
  }
  const labelled = await labels.orderBy("atMs", "desc").execute();
  if (options.labelled) {
    return labelled.map((label) =>
      storedPick(promoter, signal, { ...label, match: label.match === 1, isLabelled: true }),
    );
  }
  // A person has said that the detector is wrong about these.
  const rejected = new Set(labelled.filter(({ match }) => match === 0).map(({ sessionKey }) => sessionKey));
  const drawing = { window: options.window, limit: spareFor(options.limit) };
  return (await representativeSessions(promoter.warehouse, signal, drawing))
    .filter(({ sessionKey }) => !rejected.has(sessionKey))
    .map(({ sessionKey, sessionId }) => storedPick(promoter, signal, { sessionKey, sessionId, match: true }));
}

const USUAL_MS = 30 * DAY_MS;

/** The window may be that of a rise, so the month before it has a say in what is usual. */
async function usualValue(
  { warehouse }: Promoter,
  signal: StoredSignal,
  { lens: _, ...window }: Selection,
): Promise<number> {
  const windows = [window, { ...window, fromMs: window.fromMs - USUAL_MS, toMs: window.fromMs }];
  const figures = await Promise.all(windows.map((one) => readMetric(warehouse, detectorOf(signal), { window: one })));
  return Math.min(...figures.flat().map(({ p50 }) => p50));
}

/** Equal for two sessions that would put the same test to an agent. */
const testOf = ({ input }: Case): string => sha256(canonicalJson([input.messages, input.toolResults]));

function whyNone(picked: number, skipped: number, { examples, labelled, sessions }: PromoteOptions): string {
  if (!picked && examples) return "The signal has no examples.";
  if (!picked && labelled) return "The signal has no labels.";
  if (!picked) return "The window has no match to choose, leaving out those labelled as no match.";
  if (skipped === picked) return picked === 1 ? "The session makes no case." : "None of the sessions makes a case.";
  const chosen = picked === 1 ? "The session is" : `The ${skipped ? "other " : ""}chosen sessions are`;
  const more = sessions || examples || picked === 1 ? "" : " Raise the limit to choose more.";
  return `${chosen} in the dataset already.${more}`;
}

/** Sessions that are in the dataset already count towards the limit, so a second call with no new traffic adds none. */
export async function promoteCases(
  promoter: Promoter,
  signal: StoredSignal,
  options: PromoteOptions,
): Promise<Omit<Promotion, keyof Dataset>> {
  const { store, redactor } = promoter;
  const { definition, detectorVersion } = signal;
  if (!definition.detector && !definition.replay.expect) {
    throw new InputError(`"${signal.id}" has neither a detector nor replay.expect, so nothing could fail its cases.`);
  }
  const judge = definition.detector?.judge;
  const unsampled = judge ? { ...definition, detector: { judge: { ...judge, sample: 1 } } } : definition;
  // A judge's calls count against its budget. Its answers are kept under the session, so that erasure finds them.
  const runner = await createStoredRunner(promoter, unsampled);
  const gauge = definition.detector?.metric
    ? {
        usual: await usualValue(promoter, signal, options.window),
        valueOf: async (session: Session) => (await runner.run("example", session)).value,
      }
    : undefined;
  const cutterFor = (sessionKey: string | null): Cutter => {
    const score = createScorer(definition, (session) => runner.run(sessionKey ?? "example", session), redactor);
    return { signal: definition, detectorVersion, redactor, score, gauge };
  };
  const rows = (await readCaseRows(store.db, signal.id)).filter(({ withdrawnBy }) => withdrawnBy === null);
  const promoted = new Set(rows.flatMap(({ sessionKey }) => sessionKey ?? []));
  const ids = new Set(rows.map(({ body }) => body.id));
  const tests = new Set(rows.map(({ body }) => testOf(body)));
  const isChosen = Boolean(options.sessions || options.examples);
  const made: NewCase[] = [];
  const skipped: Promotion["skipped"] = [];
  let wanted = isChosen ? Infinity : options.limit;
  const picks = await picksOf(promoter, signal, options);
  for (const { label, sessionKey, load } of picks) {
    if (wanted === 0) break;
    if (sessionKey && promoted.has(sessionKey)) {
      wanted--;
      continue;
    }
    const candidate = await load();
    const body = typeof candidate === "string" ? candidate : await cutCase(cutterFor(sessionKey), candidate);
    if (typeof body === "string") skipped.push({ session: label, reason: body });
    else if (ids.has(body.id)) continue;
    else if (tests.has(testOf(body))) skipped.push({ session: label, reason: "another case has the same input" });
    else {
      ids.add(body.id);
      tests.add(testOf(body));
      made.push({ sessionKey, body });
      wanted--;
    }
  }
  const added = await store.transaction(async (tx) => {
    const kept = await addCases(tx, signal.id, made, options.nowMs);
    const entry = {
      actor: options.actor,
      nowMs: options.nowMs,
      action: "promoted",
      note: `Promoted ${counted(kept.length, "case")}.`,
    };
    if (kept.length) await recordHistory(tx, signal.id, entry);
    return kept;
  });
  return { added, skipped, reason: added.length ? null : whyNone(picks.length, skipped.length, options) };
}
