/** Keeps the datasets in step with the dispositions: an accepted answer passes its case, and a withdrawn one does not. */
import type { AcceptedAnswer, Expectation } from "../../schemas/case.js";
import { canonicalJson } from "../../schemas/case-id.js";
import { InputError } from "../../schemas/errors.js";
import type { ReviewedAnswer } from "../../schemas/queue.js";
import { isAccepted, withExpectations } from "../dataset.js";
import { OUTPUT_MISMATCH } from "../replay/failures.js";
import type { Member } from "./coverage.js";
import type { Disposal } from "./review.js";

type Change = (expect: Expectation) => Expectation;

/** The text that the author wrote, which earlier acceptances may have replaced. */
function authorsText(output: string | undefined, known: ReviewedAnswer[]): string | undefined {
  return known.find(({ answer, replaced }) => replaced !== undefined && answer?.output === output)?.replaced ?? output;
}

/** Where only the exact text was wrong, the first answer takes its place, so that the detector and the rule still apply. */
function accepting(
  expect: Expectation,
  own: ReviewedAnswer[],
  known: ReviewedAnswer[],
  isOnlyOutput: boolean,
): Expectation {
  const replaced = isOnlyOutput ? authorsText(expect.output, known) : undefined;
  const output = isOnlyOutput ? own[0]?.answer?.output : expect.output;
  const accepted = [...(expect.accepted ?? [])];
  for (const one of own) {
    if (isOnlyOutput && one.answer?.output === output) one.replaced = replaced;
    else if (one.answer && !isAccepted({ accepted }, one.answer)) accepted.push(one.answer);
  }
  return { ...expect, output, accepted: accepted.length ? accepted : undefined };
}

function withdrawing(expect: Expectation, answers: Pick<ReviewedAnswer, "answer" | "replaced">[]): Expectation {
  const withdrawn = new Set(answers.map(({ answer }) => canonicalJson(answer)));
  const accepted = expect.accepted?.filter((answer: AcceptedAnswer) => !withdrawn.has(canonicalJson(answer)));
  const restored = answers.find(({ answer, replaced }) => replaced !== undefined && answer?.output === expect.output);
  return { ...expect, output: restored?.replaced ?? expect.output, accepted: accepted?.length ? accepted : undefined };
}

const failsOnlyOnText = ({ failures }: Member): boolean => failures[0]?.failure?.errorClass === OUTPUT_MISMATCH;

/** A disposition of 0.1.0 recorded no answer, so the queue says what it accepted and which text that replaced. */
function answersInQueue(member: Member): Pick<ReviewedAnswer, "answer" | "replaced">[] {
  const { expected } = member.subject ?? {};
  const said =
    typeof expected === "string" &&
    (/(?:^|\n\n)Says: (.*?)(?:\n\nOr, as accepted: |$)/s.exec(expected)?.[1] ?? expected);
  const replaced = said !== false && failsOnlyOnText(member) ? said : undefined;
  return member.failures.map(({ answer }) => ({ answer, replaced }));
}

function byCase(answers: ReviewedAnswer[]): Map<string, ReviewedAnswer[]> {
  const found = new Map<string, ReviewedAnswer[]>();
  for (const one of answers) found.set(one.caseId, [...(found.get(one.caseId) ?? []), one]);
  return found;
}

/** The new text of each dataset that the decision changes. It notes in the entry's answers which text they replace. */
export function datasetsAfter({ entry, members, dispositions, superseded }: Disposal): Map<string, string> {
  const accepted = byCase(entry.answers ?? []);
  const withdrawn = byCase(superseded);
  const known = byCase([...superseded, ...dispositions.flatMap((one) => (one === entry ? [] : (one.answers ?? [])))]);
  const changes = new Map<string, Map<string, Change>>();
  for (const member of members) {
    const { id, subject } = member;
    const file = subject?.dataset ?? withdrawn.get(id)?.[0]?.dataset;
    if (!file) continue;
    const change: Change = (expect) =>
      entry.answers
        ? accepting(expect, accepted.get(id) ?? [], known.get(id) ?? [], failsOnlyOnText(member))
        : withdrawing(expect, [...(withdrawn.get(id) ?? []), ...answersInQueue(member)]);
    changes.set(file, (changes.get(file) ?? new Map()).set(id, change));
  }
  const texts = new Map<string, string>();
  for (const [file, own] of changes) {
    const { text, missing } = withExpectations(file, own);
    const lost = missing.find((id) => entry.answers || withdrawn.has(id));
    if (lost)
      throw new InputError(
        `${file} does not have the case ${lost}. Run this at the top of the checkout that the queue was built from.`,
      );
    if (text !== undefined) texts.set(file, text);
  }
  return texts;
}
