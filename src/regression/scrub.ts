import { randomBytes } from "node:crypto";
import { createRedactor, type Redactor } from "../collector/redaction/redactor.js";
import { loadConfig } from "../runtime/settings.js";
import type { AcceptedAnswer, AgentAnswer, CaseInput, ToolExchange } from "../schemas/case.js";
import type { CaseRun, Evidence, RunFailure } from "../schemas/evidence.js";
import type { Json } from "../schemas/records.js";

/** The collector's redactor, with the project's settings. With no key set, its pseudonyms hold for this process. */
export function projectRedactor(configFile?: string): Redactor {
  const { redaction } = loadConfig({ file: configFile, only: ["redaction"] });
  return createRedactor({ ...redaction, key: redaction.key ?? randomBytes(32).toString("hex") });
}

/** Scrubs what `JSON.stringify` would keep of the value. */
function scrubValue(redactor: Redactor, value: unknown): Json | undefined {
  const text = JSON.stringify(value);
  return text === undefined ? undefined : redactor.json(JSON.parse(text));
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
    toolCalls: answer.toolCalls?.map((call) => scrubCall(redactor, call)),
    modelCalls: answer.modelCalls?.map((call) => ({ ...call, output: text(call.output), error: text(call.error) })),
    retrievals: answer.retrievals?.map((one) => ({
      ...one,
      query: text(one.query),
      documents: one.documents?.map((found) => ({ ...found, id: text(found.id), content: text(found.content) })),
    })),
  };
}

export function scrubFailure(redactor: Redactor, { assertion, errorClass, message, detail }: RunFailure): RunFailure {
  return {
    assertion: redactor.text(assertion),
    errorClass: redactor.text(errorClass),
    message: redactor.text(message),
    detail: scrubText(redactor, detail),
  };
}

export function scrubAccepted(redactor: Redactor, { output, toolCalls }: AcceptedAnswer): AcceptedAnswer {
  return { output: redactor.text(output), toolCalls: toolCalls.map((call) => scrubCall(redactor, call)) };
}

function scrubRun(redactor: Redactor, { status, failure, output, answer }: CaseRun): CaseRun {
  return {
    status,
    failure: failure && scrubFailure(redactor, failure),
    output: scrubValue(redactor, output),
    answer: answer && scrubAccepted(redactor, answer),
  };
}

export function scrubEvidence<Given extends Evidence>(redactor: Redactor, evidence: Given): Given {
  const { test, source } = evidence;
  return {
    ...evidence,
    name: redactor.text(evidence.name),
    test: test && { suite: test.suite, name: redactor.text(test.name) },
    input: scrubValue(redactor, evidence.input),
    output: scrubValue(redactor, evidence.output),
    expected: scrubValue(redactor, evidence.expected),
    baseline: scrubValue(redactor, evidence.baseline),
    assertion: scrubText(redactor, evidence.assertion),
    source: source && {
      ...source,
      session: scrubText(redactor, source.session),
      note: scrubText(redactor, source.note),
    },
    runs: evidence.runs?.map((run) => scrubRun(redactor, run)),
  };
}
