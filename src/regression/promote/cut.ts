/** Finds the turn of a session that makes a case, and proves that the case tells good from bad. */
import type { Redactor } from "../../collector/redaction/redactor.js";
import { CASE_FORMAT, Case, type CaseInput, type CaseSource, type Expectation } from "../../schemas/case.js";
import { caseId } from "../../schemas/case-id.js";
import type { CaseRun } from "../../schemas/evidence.js";
import type { Session } from "../../schemas/session.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { DETECTOR_MATCH, EXPECTATION_FAILED } from "../replay/failures.js";
import { answerIn, inputAt, turnCount } from "../replay/from-session.js";
import type { Scorer } from "../replay/score.js";
import { scrubAnswer, scrubInput, scrubText } from "../scrub.js";
import { limitedCase, type MetricGauge } from "./metric-limit.js";

const NAME_CHARS = 60;
/** Each turn that is tried is one run of the detector, which for a judge is a paid call. */
const MAX_TURNS = 50;
const MAX_JUDGED_TURNS = 3;
/** What SDKs report about the machine. It has no place in a repository, unless the signal asks about it. */
const MACHINE_ATTRIBUTE = /^(?:host|process|os|container|k8s|cloud|telemetry)\./;

export interface Candidate {
  session: Session;
  kind: "failure" | "boundary";
  /** The steps at which the detector matched, where they are known. */
  seqs: number[];
  source: Partial<CaseSource>;
  /** A person labelled it a match, and the detector did not match it. */
  isMissed?: boolean;
}

export interface Cutter {
  signal: SignalDefinition;
  detectorVersion: number;
  score: Scorer;
  redactor: Redactor;
  gauge?: MetricGauge | undefined;
}

/** An example file may leave the order out. Its tool calls are then taken to come before its last answer. */
function ordered(session: Session): Session {
  const { messages, modelCalls, toolCalls, retrievals, output } = session;
  const steps = [...messages, ...modelCalls, ...toolCalls, ...retrievals];
  if (new Set(steps.map(({ seq }) => seq)).size === steps.length && steps.length > 1) return session;
  const opening = messages.findLastIndex(({ role }) => role === "user") + 1;
  const closing =
    messages.length > opening || !output
      ? []
      : messages.slice(-1).map((last) => ({ ...last, role: "assistant", text: output }));
  let seq = 0;
  const numbered = <Step extends { seq: number }>(list: Step[]): Step[] =>
    list.map((step) => ({ ...step, seq: seq++ }));
  const before = numbered(messages.slice(0, opening));
  const work = { retrievals: numbered(retrievals), toolCalls: numbered(toolCalls), modelCalls: numbered(modelCalls) };
  return { ...session, ...work, messages: [...before, ...numbered([...messages.slice(opening), ...closing])] };
}

const asksAbout = ({ scope, detector, replay }: SignalDefinition, word: string): boolean =>
  JSON.stringify([scope, detector, replay]).includes(word);

function withoutMachine(input: CaseInput, signal: SignalDefinition): CaseInput {
  const attributes = Object.entries(input.context?.attributes ?? {}).filter(
    ([key]) => !MACHINE_ATTRIBUTE.test(key) || asksAbout(signal, key),
  );
  return { ...input, context: { ...input.context, attributes: Object.fromEntries(attributes) } };
}

/** With no scope and no `replay.expect`, an agent could pass by never calling the tool that failed. */
function expectationOf(
  { scope, replay }: SignalDefinition,
  { session, seqs }: Candidate,
  calls: { name: string }[],
): Expectation {
  if (scope || replay.expect) return {};
  const tool = session.toolCalls.find(
    (call) => call.failed && seqs.includes(call.seq) && calls.some(({ name }) => name === call.name),
  );
  return tool ? { rule: `toolCalls.exists(t, t.name == ${JSON.stringify(tool.name)})` } : {};
}

function caseAt(cutter: Cutter, candidate: Candidate, turn: number): Case {
  const { signal, detectorVersion, redactor } = cutter;
  const { session, kind } = candidate;
  // Stored sessions were redacted on arrival, but perhaps under older settings, and examples never were.
  const input = scrubInput(redactor, withoutMachine(inputAt(session, turn), signal));
  const { asides, ...answer } = answerIn(session, turn);
  const baseline = scrubAnswer(redactor, { ...answer, asides: asksAbout(signal, "asides") ? asides : undefined });
  const asked = (input.messages.at(-1)?.content ?? "").replace(/\s+/g, " ").trim();
  const words = asked.length > NAME_CHARS ? `${asked.slice(0, NAME_CHARS).toWellFormed()}…` : asked;
  const from = scrubText(redactor, candidate.source.session);
  const name = `${words} (${from}, turn ${turn})`.trim();
  const steps = [...session.modelCalls, ...session.toolCalls, ...session.messages];
  const step = steps.find((one) => one.turn === turn && one.traceId);
  const place = {
    session: from,
    trace: step?.traceId ?? session.traceIds[0],
    release: step?.release || session.release,
  };
  const note = scrubText(redactor, candidate.source.note) || undefined;
  const source = { signal: signal.id, detectorVersion, ...candidate.source, ...place, kind, note };
  const expect = expectationOf(signal, candidate, baseline.toolCalls ?? []);
  const id = caseId(signal.id, name, input);
  return Case.parse(
    JSON.parse(JSON.stringify({ format: CASE_FORMAT, id, suite: signal.id, name, input, baseline, expect, source })),
  );
}

/** The turns with an occurrence, earliest first. Where the detector named no step, every turn from the last back. */
function turnsToTry({ session, seqs }: Candidate, limit: number): number[] {
  const starts = session.messages.filter(({ role }) => role === "user").map(({ seq }) => seq);
  const named = seqs.map((seq) => starts.filter((start) => start <= seq).length).filter((turn) => turn > 0);
  const turns = seqs.length
    ? [...new Set(named)].sort((a, b) => a - b)
    : starts.map((_, index) => starts.length - index);
  return turns.slice(0, limit);
}

function reasonOf({ kind, isMissed }: Candidate, run: CaseRun | undefined): string {
  if (isMissed) {
    return "the detector misses it, so its case could never fail. Change the detector to match it, or give the signal a replay.expect that it breaks, and promote it again";
  }
  const why = run?.failure ? `${run.failure.errorClass}: ${run.failure.message}` : "";
  if (kind === "boundary") return `it does not pass on its own baseline (${why})`;
  if (why) return `the detector does not fail it on its own baseline (${why})`;
  return "it does not fail on its own baseline: the behaviour is not in what the agent did in one turn";
}

/** Gives the case, or the reason why the session makes none. */
export async function cutCase(cutter: Cutter, given: Candidate): Promise<Case | string> {
  const { signal, score } = cutter;
  const candidate = { ...given, session: ordered(given.session) };
  if (turnCount(candidate.session) === 0)
    return "it has no user message to replay; the agent may not be recording content";
  if (cutter.gauge) {
    if (candidate.kind === "boundary") return "a metric has no boundary cases";
    const turns = turnsToTry(candidate, MAX_TURNS).map((turn) => caseAt(cutter, candidate, turn));
    return limitedCase(cutter.gauge, given.session, turns);
  }
  const isJudged = Boolean(signal.detector?.judge);
  const isFailure = ({ failure }: CaseRun): boolean =>
    failure?.errorClass === (signal.detector ? DETECTOR_MATCH : EXPECTATION_FAILED) ||
    (candidate.isMissed === true && failure?.errorClass === EXPECTATION_FAILED);
  let first: CaseRun | undefined;
  let fallback: Case | undefined;
  for (const turn of turnsToTry(candidate, isJudged ? MAX_JUDGED_TURNS : MAX_TURNS)) {
    const made = caseAt(cutter, candidate, turn);
    // Without its baseline, a boundary case passes only in a turn that is itself in scope.
    const run = await score(candidate.kind === "boundary" ? { ...made, baseline: null } : made, made.baseline ?? {});
    first ??= run;
    if (candidate.kind === "boundary" ? run.status !== "passed" : !isFailure(run)) continue;
    if (candidate.kind === "boundary" || candidate.seqs.length || !signal.detector) return made;
    // If the input alone matches, the fault lies in an earlier turn, or else it is that something was never done.
    if (!isFailure(await score(made, {}))) return made;
    fallback ??= made;
  }
  return fallback ?? reasonOf(candidate, first);
}
