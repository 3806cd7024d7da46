/** The ways in which one case failed: each has a signature for its cause, and a fingerprint for its answer. No I/O. */
import type { Redactor } from "../../collector/redaction/redactor.js";
import { sha256 } from "../../schemas/case-id.js";
import type { RunFailure } from "../../schemas/evidence.js";
import type { CaseFailure } from "../../schemas/queue.js";
import { causeText, failureSignature, withoutStack } from "../../text/signature.js";
import { byText } from "../files.js";
import { fingerprintOf, scrubAccepted, scrubFailure, scrubOutput } from "../scrub.js";
import { isOutsideBody, type JoinedCase, type JoinedRun } from "./join.js";

export const SIGNATURE_VERSION = 2;
/** Opens the fingerprint of an answer that the report does not hold. No later run has the same one. */
export const ONE_RUN = "run-";

export interface CauseOptions {
  redactor: Redactor;
  /** The checkout's folder, for reports that do not show it. */
  root: string;
  /** Differs for each set of reports. */
  buildHash: string;
}

export interface Cause {
  /** Scrubbed. */
  shown: CaseFailure & { failure: RunFailure };
  /** The normalised message, for the title of its group. */
  title(): string;
}

const ANCHOR_CHARS = 12;

/** The output as the message has it. Evidence is scrubbed and a report is not, so the two may differ in the middle. */
function echoOf(output: unknown, message: string): string | undefined {
  if (typeof output !== "string") return undefined;
  if (output.length < 2 * ANCHOR_CHARS || message.includes(output)) return output;
  const start = message.indexOf(output.slice(0, ANCHOR_CHARS));
  const end = message.lastIndexOf(output.slice(-ANCHOR_CHARS));
  return start >= 0 && end > start && end - start < 2 * output.length
    ? message.slice(start, end + ANCHOR_CHARS)
    : output;
}

/** The words around the output in a run's message. They show where another run's message has its output. */
function frameOf({ output, failure }: JoinedRun): [string, string][] {
  const message = withoutStack(failure?.message ?? "");
  const echo = echoOf(output, message)?.trim();
  const start = echo ? message.indexOf(echo) : -1;
  return echo && start > 0 ? [[message.slice(0, start), message.slice(start + echo.length)]] : [];
}

function echoBetween(frames: [string, string][], printed: string): string | undefined {
  const message = withoutStack(printed);
  const frame = frames.find(([before, after]) => message.startsWith(before) && message.endsWith(after));
  return frame && message.slice(frame[0].length, message.length - frame[1].length);
}

/** How Vitest, pytest, Jest and JUnit print a text that was not the expected one. */
const PRINTS_TEXT = /^expected ['"]|^assert .*(?:['"] [!=]= ['"]| in ['"])|^Received(?: \w+)?: +"|but was: ?</m;
const SHORTENED = /…|\.\.\./;
const ADDRESS = / at 0x[\da-f]+/g;

/** Without the parts that differ when the same thing fails again somewhere else. */
function printedOf({ assertion, message, detail }: RunFailure, root: string): string {
  // Jest's whole message is kept as the detail of a failed search.
  const text = withoutStack(/^(?:not\.)?to[A-Z]/.test(assertion) ? (detail ?? message) : message);
  return text.replaceAll(root, "").replace(ADDRESS, "").trim();
}

type Said = Pick<CaseFailure, "output" | "answer" | "fingerprint" | "isAnswerUnknown">;

/** What the agent said: a dataset's answer, or else the recorded output, or else the text that the message quotes. */
function saidIn(run: JoinedRun, printed: string, { redactor, buildHash }: CauseOptions): Said {
  const { output, fingerprint } = scrubOutput(redactor, run);
  if (run.answer) {
    const answer = scrubAccepted(redactor, run.answer);
    return { output, answer, fingerprint: run.fingerprint ?? fingerprintOf(run.answer, answer) };
  }
  const hashOf = (text: string): string => fingerprintOf(text, redactor.text(text));
  // The check may be about something other than the output, and then only the message shows a change.
  if (fingerprint) return { output, fingerprint: `${fingerprint}-${hashOf(printed.split("\n", 1)[0] ?? "")}` };
  if (PRINTS_TEXT.test(printed) && !SHORTENED.test(printed)) return { fingerprint: hashOf(printed) };
  return { fingerprint: `${ONE_RUN}${sha256(buildHash + printed).slice(0, 16)}`, isAnswerUnknown: true };
}

/** Each distinct one, latest first within a cause, and the commonest cause first whatever the order of the reports. */
export function causesOf({ runs, evidence }: JoinedCase, options: CauseOptions): Cause[] {
  const { redactor } = options;
  const failed = runs.filter(({ status }) => status !== "passed");
  const frames = failed.some(({ output }) => output === undefined) ? failed.flatMap(frameOf) : [];

  function causeOf(run: JoinedRun, reported: RunFailure): Cause {
    const named = { ...reported, assertion: run.assertion ?? evidence?.assertion ?? reported.assertion };
    const failure = isOutsideBody(reported) ? reported : named;
    const root = run.root || options.root;
    const echo = echoOf(run.output, failure.message) ?? echoBetween(frames, failure.message);
    // A report drops the spaces at the ends of a message.
    const output = echo?.trim();
    const signature = failureSignature(failure, { root, output, version: SIGNATURE_VERSION });
    const signatureV1 = failureSignature(named, { root, output: echo });
    const scrubbed = scrubFailure(redactor, failure);
    const said = saidIn(run, printedOf(reported, root), options);
    return {
      shown: { signature, ...(signatureV1 !== signature && { signatureV1 }), failure: scrubbed, ...said },
      // Normalising breaks the shapes that the redactor knows, so it comes second.
      title: () => causeText(scrubbed, { root, output: output && redactor.text(output), version: SIGNATURE_VERSION }),
    };
  }

  const counts = new Map<string, number>();
  const distinct = new Map<string, Cause>();
  for (const run of failed.toReversed()) {
    const first = run.failure ?? { assertion: "", errorClass: "Error", message: `The run was ${run.status}.` };
    for (const failure of [first, ...(run.further ?? [])]) {
      const cause = causeOf(run, failure);
      const { signature, fingerprint } = cause.shown;
      counts.set(signature, (counts.get(signature) ?? 0) + Number(failure === first));
      if (!distinct.has(`${signature} ${fingerprint}`)) distinct.set(`${signature} ${fingerprint}`, cause);
    }
  }
  const countOf = ({ shown }: Cause): number => counts.get(shown.signature) ?? 0;
  return [...distinct.values()].sort((a, b) => countOf(b) - countOf(a) || byText(a.shown.signature, b.shown.signature));
}
