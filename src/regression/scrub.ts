import { randomBytes } from "node:crypto";
import { createRedactor, type Redactor } from "../collector/redaction/redactor.js";
import { loadConfig } from "../runtime/settings.js";
import type { AcceptedAnswer, AgentAnswer, CaseInput, CaseSource, ToolExchange } from "../schemas/case.js";
import { canonicalJson, sha256 } from "../schemas/case-id.js";
import type { CaseRun, Evidence, RunFailure, Try } from "../schemas/evidence.js";
import type { Json } from "../schemas/records.js";

/** The collector's redactor, with the project's settings. With no key set, its pseudonyms hold for this process. */
export function projectRedactor(configFile?: string): Redactor {
  const { redaction } = loadConfig({ file: configFile, only: ["redaction"] });
  return createRedactor({ ...redaction, key: redaction.key ?? randomBytes(32).toString("hex") });
}

/** Scrubs what `JSON.stringify` would keep of the value. */
export function scrubValue(redactor: Redactor, value: unknown): Json | undefined {
  const text = JSON.stringify(value);
  return text === undefined ? undefined : redactor.json(JSON.parse(text));
}

const FINGERPRINT_CHARS = 16;
/** One changed answer in a million has the same 20 bits, and they are too few to find a phone number by trial. */
const PRIVATE_FINGERPRINT_CHARS = 5;

/** The same for equal values in every process, as their pseudonyms are not. */
export function fingerprintOf(raw: unknown, scrubbed: unknown): string {
  const text = canonicalJson(raw);
  const isPlain = raw === scrubbed || text === canonicalJson(scrubbed);
  return sha256(text).slice(0, isPlain ? FINGERPRINT_CHARS : PRIVATE_FINGERPRINT_CHARS);
}

type Said = Pick<CaseRun, "output" | "fingerprint">;

export function scrubOutput(redactor: Redactor, { output, fingerprint }: Said): Said {
  if (output === undefined || output === null) return { output, fingerprint };
  const scrubbed = scrubValue(redactor, output);
  return { output: scrubbed, fingerprint: fingerprint ?? fingerprintOf(output, scrubbed) };
}

export function scrubText<Text extends string | null | undefined>(redactor: Redactor, text: Text): Text | string {
  return text && redactor.text(text);
}

export function scrubCall<Call extends ToolExchange>(redactor: Redactor, call: Call): Call {
  return {
    ...call,
    arguments: scrubValue(redactor, call.arguments),
    result: scrubValue(redactor, call.result),
    error: scrubText(redactor, call.error),
  };
}

export function scrubInput(redactor: Redactor, { messages, tools, toolResults, context }: CaseInput): CaseInput {
  return {
    messages: messages.map(({ role, content, toolCalls }) => ({
      role,
      content: redactor.text(content),
      toolCalls: toolCalls?.map((call) => scrubCall(redactor, call)),
    })),
    tools: tools?.map((tool) => scrubValue(redactor, tool)),
    toolResults: toolResults?.map((call) => scrubCall(redactor, call)),
    context: {
      ...context,
      userId: context?.userId && redactor.userId(context.userId),
      attributes: Object.fromEntries(
        Object.entries(context?.attributes ?? {}).map(([key, value]) => [
          key,
          redactor.field(key, scrubValue(redactor, value) ?? null),
        ]),
      ),
    },
  };
}

export function scrubAnswer(redactor: Redactor, answer: AgentAnswer): AgentAnswer {
  const text = <Text extends string | null | undefined>(value: Text): Text | string => scrubText(redactor, value);
  return {
    ...answer,
    output: text(answer.output),
    messages: answer.messages?.map((message) => ({ ...message, content: text(message.content) })),
    asides: answer.asides?.map((message) => ({ ...message, content: text(message.content) })),
    feedback: answer.feedback?.map((one) => ({ ...one, comment: text(one.comment) })),
    toolCalls: answer.toolCalls?.map((call) => scrubCall(redactor, call)),
    modelCalls: answer.modelCalls?.map((call) => ({ ...call, output: text(call.output), error: text(call.error) })),
    retrievals: answer.retrievals?.map((one) => ({
      ...one,
      query: text(one.query),
      documents: one.documents?.map((found) => ({ ...found, id: text(found.id), content: text(found.content) })),
    })),
  };
}

export function scrubFailure(redactor: Redactor, failure: RunFailure): RunFailure {
  const { assertion, errorClass, message, detail, check } = failure;
  return {
    assertion: redactor.text(assertion),
    errorClass: redactor.text(errorClass),
    message: redactor.text(message),
    detail: scrubText(redactor, detail),
    check: scrubText(redactor, check),
  };
}

export function scrubAccepted(redactor: Redactor, { output, toolCalls }: AcceptedAnswer): AcceptedAnswer {
  return { output: redactor.text(output), toolCalls: toolCalls.map((call) => scrubCall(redactor, call)) };
}

function scrubRun(redactor: Redactor, { status, failure, answer, ...said }: CaseRun): CaseRun {
  return {
    status,
    failure: failure && scrubFailure(redactor, failure),
    ...scrubOutput(redactor, said),
    answer: answer && scrubAccepted(redactor, answer),
  };
}

function scrubTry(redactor: Redactor, { failures, assertion, runs, ...said }: Try): Try {
  return {
    failures,
    ...scrubOutput(redactor, said),
    assertion: scrubText(redactor, assertion),
    runs: runs?.map((run) => scrubRun(redactor, run)),
  };
}

export function scrubSource(redactor: Redactor, source: CaseSource | undefined): CaseSource | undefined {
  return source && { ...source, session: scrubText(redactor, source.session), note: scrubText(redactor, source.note) };
}

export function scrubEvidence<Given extends Evidence>(redactor: Redactor, evidence: Given): Given {
  const { test, source } = evidence;
  return {
    ...evidence,
    name: redactor.text(evidence.name),
    test: test && { suite: test.suite, name: redactor.text(test.name) },
    input: scrubValue(redactor, evidence.input),
    ...scrubOutput(redactor, evidence),
    expected: scrubValue(redactor, evidence.expected),
    baseline: scrubValue(redactor, evidence.baseline),
    assertion: scrubText(redactor, evidence.assertion),
    source: scrubSource(redactor, source),
    runs: evidence.runs?.map((run) => scrubRun(redactor, run)),
    tries: evidence.tries?.map((one) => scrubTry(redactor, one)),
  };
}
