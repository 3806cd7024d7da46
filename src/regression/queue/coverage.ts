/**
 * Which failures the reviewers have covered. No I/O.
 *
 * A failure is one cause, in one case, with one answer. `bad-test` and `real-regression` are about a cause in a case,
 * whatever the answer. `acceptable-variation` is about the answers that the reviewer saw, and no others.
 */
import type { CaseFailure, Disposition, Group, Queue, QueueCase } from "../../schemas/queue.js";

export function failuresOf({ signature, others = [], ...rest }: QueueCase): CaseFailure[] {
  const { signatureV1, state, failure, output, answer, fingerprint, isAnswerUnknown } = rest;
  if (signature === undefined) return [];
  return [{ signature, signatureV1, state, failure, output, answer, fingerprint, isAnswerUnknown }, ...others];
}

/** The signature by which a disposition or a queue of that version knows the failure. */
export function signatureIn(version: 1 | 2 | undefined, { signature, signatureV1 }: CaseFailure): string {
  return version === 2 ? signature : (signatureV1 ?? signature);
}

/** A case of a group, with its failures of that group's cause. */
export interface Member {
  id: string;
  subject: QueueCase | undefined;
  failures: CaseFailure[];
}

export function membersIn(queue: Queue): (group: Group) => Member[] {
  const cases = new Map(queue.cases.map((one) => [one.id, one]));
  return ({ signature, caseIds }) =>
    caseIds.map((id) => {
      const subject = cases.get(id);
      const own = subject ? failuresOf(subject).filter((failure) => failure.signature === signature) : [];
      return { id, subject, failures: own.length ? own : [{ signature }] };
    });
}

/** Finds the dispositions that name a cause in a case. */
export function dispositionsIn(all: Disposition[]): (caseId: string, failure: CaseFailure) => Disposition[] {
  const byCase = new Map<string, Disposition[]>();
  for (const entry of all) for (const id of entry.caseIds) byCase.set(id, [...(byCase.get(id) ?? []), entry]);
  return (caseId, failure) =>
    byCase.get(caseId)?.filter((entry) => entry.signature === signatureIn(entry.signatureVersion, failure)) ?? [];
}

/** `changed` has an accepted answer, but not this one. `due` is a real regression with no time left. */
export type Coverage = "unreviewed" | "changed" | "due" | "cleared";

export const isDue = ({ disposition, until = "" }: Disposition, today: string): boolean =>
  disposition === "real-regression" && until < today;

/** Tells, from the dispositions that name it, whether a failure is covered. */
export function coverageOn(today: string): (caseId: string, failure: CaseFailure, entries: Disposition[]) => Coverage {
  const answersOf = new Map<Disposition, Set<string>>();
  function accepts(entry: Disposition, answer: string): boolean {
    const answers = answersOf.get(entry) ?? new Set(entry.answers?.map((one) => `${one.caseId} ${one.fingerprint}`));
    answersOf.set(entry, answers);
    return entry.disposition === "acceptable-variation" && answers.has(answer);
  }
  return (caseId, { fingerprint = "" }, entries) => {
    const isAccepted = entries.some((entry) => accepts(entry, `${caseId} ${fingerprint}`));
    // Merged branches can disagree about one answer, and then the stricter one holds.
    const others = entries.filter(
      ({ disposition, except }) =>
        disposition !== "acceptable-variation" && !(isAccepted && except?.includes(fingerprint)),
    );
    if (others.some((entry) => isDue(entry, today))) return "due";
    if (isAccepted || others.length) return "cleared";
    return entries.length ? "changed" : "unreviewed";
  };
}
