import type { Facts } from "./dialects/dialect.js";
import { textOf } from "./json.js";
import { plain, type RawSpan, type Value } from "./otlp/raw.js";

export interface Failure {
  type: string;
  message: string;
}

const text = (value: Value | undefined): string => textOf(plain(value));

/** The class name at the start of a text, as in `langgraph.errors.GraphInterrupt` or `GraphInterrupt: paused`. */
const leadingName = (description: string): string => /^[\w.]{1,200}(?=$|[:(])/.exec(description)?.[0] ?? "";

/** LangChain appends Python's stack to the message. */
const withoutTraceback = (message: string): string =>
  message.split("Traceback (most recent call last):", 1)[0]?.trimEnd() || message;

/** Libraries set the status, `error.type` or a flag of their own, and seldom all of them. */
export function failureOf(span: RawSpan, facts: Facts, controlFlowErrors: string[]): Failure | undefined {
  if (!span.hasErrorStatus && !facts.errorType && !facts.failed) return undefined;
  const exception = span.events.findLast((event) => event.name === "exception")?.attributes;
  const types = [text(exception?.get("exception.type")), text(facts.errorType)];
  // A status that only repeats the type says less than the tool's result may.
  const status = types.includes(span.statusMessage) ? "" : span.statusMessage;
  const message = text(exception?.get("exception.message")) || status || text(facts.errorMessage);
  const names = [...types, span.statusMessage, message].map(leadingName);
  const isControlFlow = controlFlowErrors.some((known) =>
    names.some((name) => name === known || name.endsWith(`.${known}`)),
  );
  return isControlFlow ? undefined : { type: types.find(Boolean) ?? "", message: withoutTraceback(message) };
}
