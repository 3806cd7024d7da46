/** A reviewer's decisions, applied to the lists in the two review files. No I/O. */
import { canonicalJson } from "../../schemas/case-id.js";
import { InputError } from "../../schemas/errors.js";
import type {
  CaseFailure,
  Disposition,
  DispositionKind,
  Quarantined,
  Queue,
  Review,
  ReviewedAnswer,
} from "../../schemas/queue.js";
import { passesEnough } from "../pass-rate.js";
import { pick } from "../pick.js";
import { ONE_RUN } from "./causes.js";
import { dispositionsIn, type Member, membersIn } from "./coverage.js";
import { titleOf } from "./wording.js";

export interface Decision extends Review {
  signature: string;
  disposition: DispositionKind;
  until?: string | undefined;
  /** Only these cases of the group. */
  cases?: string[] | undefined;
}

/** What a decision is about. */
interface Target extends Pick<Disposition, "signature" | "signatureVersion" | "failure"> {
  members: Member[];
}

/** A group of the queue, or else an earlier disposition: a case whose answer was accepted no longer fails. */
function targetOf(queue: Queue, earlier: Disposition[], { signature: typed, cases }: Decision): Target {
  const signatures = new Set([...queue.groups, ...earlier].map((one) => one.signature));
  const signature = pick([...signatures], typed, "group in the queue with the signature", (one) => [one]);
  const group = queue.groups.find((one) => one.signature === signature);
  const entries = earlier.filter((one) => one.signature === signature);
  const failing = group ? membersIn(queue)(group) : [];
  const byId = new Map(queue.cases.map((one) => [one.id, one]));
  const past = new Set(entries.flatMap(({ caseIds }) => caseIds));
  for (const { id } of failing) past.delete(id);
  const gone = [...past].map((id): Member => ({ id, subject: byId.get(id), failures: [] }));
  const all = [...failing, ...gone];
  const chosen = cases?.map((one) => pick(all, one, "case in the group", ({ id, subject }) => [id, subject?.name]));
  const members = [...new Set(chosen ?? (group ? failing : gone))];
  if (group) return { signature, signatureVersion: queue.signatureVersion, failure: titleOf(group), members };
  return { signature, signatureVersion: entries[0]?.signatureVersion, failure: entries[0]?.failure ?? "", members };
}

function answerOf({ id, subject }: Member, { fingerprint = "", answer }: CaseFailure): ReviewedAnswer {
  return { caseId: id, fingerprint, ...(subject?.dataset && { dataset: subject.dataset, answer }) };
}

/** An answer that was accepted in a queue of 0.1.0 has no lasting fingerprint. */
function isSameAnswer({ fingerprint, answer }: CaseFailure, accepted: ReviewedAnswer): boolean {
  return (
    fingerprint === accepted.fingerprint ||
    (answer !== undefined && canonicalJson(answer) === canonicalJson(accepted.answer))
  );
}

function acceptedAnswers(member: Member): ReviewedAnswer[] {
  const name = member.subject?.name ?? member.id;
  if (member.failures.length === 0)
    throw new InputError(`"${name}" does not fail this way in the queue, so there is no variation to accept.`);
  if (member.subject?.dataset && member.failures.some(({ answer }) => !answer)) {
    throw new InputError(`"${name}" gave no answer, so there is no variation to accept.`);
  }
  return member.failures.map((failure) => answerOf(member, failure));
}

export interface Disposal {
  entry: Disposition;
  members: Member[];
  /** The whole list, with the entry in it. */
  dispositions: Disposition[];
  /** The answers that were accepted, and that the entry now decides on again. */
  superseded: ReviewedAnswer[];
}

/**
 * A decision replaces the earlier ones about the same cause in the same cases. An accepted answer stays accepted while
 * its case fails with another answer, since the reviewer is not looking at it.
 */
export function disposal(queue: Queue, earlier: Disposition[], decision: Decision): Disposal {
  const { disposition, until, reason, reviewer, date } = decision;
  if (until && disposition !== "real-regression") throw new InputError("Only a real-regression takes --until.");
  if (until && until < date) throw new InputError(`--until ${until} is in the past.`);
  const { members, ...about } = targetOf(queue, earlier, decision);
  const answers = disposition === "acceptable-variation" ? members.flatMap(acceptedAnswers) : undefined;

  const entriesOf = dispositionsIn(earlier);
  const replacedIn = new Map<Disposition, Map<string, Member>>();
  for (const member of members) {
    for (const old of (member.failures.length ? member.failures : [{ signature: about.signature }]).flatMap((one) =>
      entriesOf(member.id, one),
    )) {
      replacedIn.set(old, (replacedIn.get(old) ?? new Map()).set(member.id, member));
    }
  }
  const superseded: ReviewedAnswer[] = [];
  const except = new Set<string>();
  const kept = earlier.flatMap((old): Disposition[] => {
    const replaced = replacedIn.get(old);
    if (!replaced) return [old];
    const left = old.answers?.filter((answer) => {
      const failures = replaced.get(answer.caseId)?.failures;
      if (!failures) return true;
      const canRecur = !answer.fingerprint.startsWith(ONE_RUN);
      const stays = canRecur && failures.length > 0 && !failures.some((failure) => isSameAnswer(failure, answer));
      if (stays) except.add(answer.fingerprint);
      else superseded.push(answer);
      return stays;
    });
    const withAnswers = new Set(left?.map(({ caseId }) => caseId));
    const caseIds = old.caseIds.filter((id) => !replaced.has(id) || withAnswers.has(id));
    return caseIds.length ? [{ ...old, caseIds, answers: left }] : [];
  });

  const caseIds = members.map(({ id }) => id);
  const spared = disposition === "real-regression" && except.size ? [...except].sort() : undefined;
  const entry = { ...about, disposition, until, reason, reviewer, date, caseIds, answers, except: spared };
  return { entry, members, dispositions: [...kept, entry], superseded };
}

export interface QuarantineChange {
  added: Quarantined[];
  /** Flaky cases that `flaky` left out, because their pass rate fell significantly. */
  fell: Queue["cases"];
}

/** A case that is in quarantine already keeps its date, so that the warning about its age still comes. */
export function quarantineChange(
  queue: Queue,
  held: Quarantined[],
  { cases, flaky, ...review }: Review & { cases: string[]; flaky: boolean },
): QuarantineChange {
  const named = cases.map((typed) => pick(queue.cases, typed, "case in the queue", ({ id, name }) => [id, name]));
  const failing = named.find(({ status }) => status === "failed");
  if (failing) {
    throw new InputError(
      `"${failing.name}" failed every run, and quarantine is for flaky cases. Run it several times, or dispose of its group.`,
    );
  }
  const candidates = flaky ? queue.flaky.filter((one) => !passesEnough(one)) : [];
  const wanted = new Set([
    ...named.map(({ id }) => id),
    ...candidates.filter(({ fell }) => !fell).map(({ caseId }) => caseId),
  ]);
  const fallen = new Set(candidates.map(({ caseId }) => caseId).filter((id) => !wanted.has(id)));
  for (const { caseId } of held) {
    wanted.delete(caseId);
    fallen.delete(caseId);
  }
  return {
    added: queue.cases.filter(({ id }) => wanted.has(id)).map(({ id, name }) => ({ caseId: id, name, ...review })),
    fell: queue.cases.filter(({ id }) => fallen.has(id)),
  };
}

export function withoutQuarantined(held: Quarantined[], cases: string[]): Quarantined[] {
  const released = new Set(
    cases.map((typed) => pick(held, typed, "case in quarantine", (one) => [one.caseId, one.name])),
  );
  return held.filter((one) => !released.has(one));
}
