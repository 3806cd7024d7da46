/** The work of an evaluating thread on one read: from the warehouse's bytes to the rows that are written back. */
import type { Config } from "../../schemas/config/index.js";
import type { Session } from "../../schemas/session.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { assembleSession } from "../../sessions/assemble.js";
import { decodeSessions, type Read, traceDaysOf } from "../../sessions/decode.js";
import { fingerprintOf, isUnchanged } from "../../sessions/fingerprint.js";
import { textRowsOf } from "../../sessions/passages.js";
import { type Fact, factOf } from "../../warehouse/facts.js";
import type { TextRow } from "../../warehouse/texts.js";
import type { DetectorVersion, Evaluation } from "../../warehouse/verdicts.js";
import { evaluatorOf } from "./evaluators.js";

export interface Detector extends DetectorVersion {
  definition: SignalDefinition;
  watchRevision: number;
}

export interface Job extends Read {
  detectors: Detector[];
  revision: number;
  /** By key: what the records amounted to at the last evaluation, and the revision that first saw them so. */
  settled: Map<string, Pick<Evaluation, "fingerprint" | "settledRevision">>;
  /** The owner's own evaluation. It indexes the text, and leaves a session that is older than a detector to its backfill. */
  isOwners: boolean;
  /** The keys of sessions to hand back whole, besides those that wait for a judge. */
  wanted: Set<string>;
  settings: Pick<Config, "threads" | "prices" | "countEmptySessions"> & { cohorts: string[] };
}

export interface Evaluated extends Fact {
  texts: TextRow[];
  session?: Session;
}

/** One for each plan. */
export async function evaluate(job: Job): Promise<(Evaluated | "empty" | "unread")[]> {
  const { detectors, revision, isOwners, settings } = job;
  const decoded = [...decodeSessions(job, settings.countEmptySessions)].map(([plan, records]) => {
    if (typeof records === "string") return records;
    const before = job.settled.get(plan.key);
    const fingerprint = fingerprintOf(records);
    const evaluation: Evaluation = {
      sessionKey: plan.key,
      named: plan.named,
      session: assembleSession(records, settings),
      verdicts: [],
      fingerprint,
      settledRevision:
        before && isUnchanged(before.fingerprint, records, fingerprint) ? before.settledRevision : revision,
    };
    return { plan, evaluation, isTimed: records.spans.some((span) => !span.untimed) };
  });
  const present = decoded.filter((one) => typeof one !== "string");
  for (const { definition, signalKey, version, watchRevision } of detectors) {
    const isNews = ({ evaluation }: (typeof present)[number]): boolean => evaluation.settledRevision > watchRevision;
    const due = isOwners ? present.filter(isNews) : present;
    const outcomes = (await evaluatorOf(definition))(due.map(({ evaluation }) => evaluation.session));
    for (const [index, one] of due.entries()) {
      const outcome = outcomes[index];
      // Spreading an object here gives each verdict a shape of its own, which slows everything that reads them.
      if (outcome) one.evaluation.verdicts.push({ signalKey, version, live: one.isTimed && isNews(one), outcome });
    }
  }
  return decoded.map((one) => {
    if (typeof one === "string") return one;
    const { sessionKey, session, verdicts } = one.evaluation;
    const texts = isOwners ? textRowsOf({ sessionKey, session, traceDays: traceDaysOf(one.plan) }) : [];
    const isWanted = job.wanted.has(sessionKey) || verdicts.some(({ outcome }) => outcome.status === "pending");
    return { ...factOf(one.evaluation, settings.cohorts), texts, session: isWanted ? session : undefined };
  });
}
