/** Answers a replayed agent's tool calls from the case, or else from the user's stub. Never from a live tool. */
import { objectOf } from "../../collector/json.js";
import type { Redactor } from "../../collector/redaction/redactor.js";
import type { AgentAnswer, Case, ToolExchange, ToolReply } from "../../schemas/case.js";
import { canonicalJson } from "../../schemas/case-id.js";
import { readsAsError } from "../../sessions/tool-calls.js";
import { parseExactJson } from "../../text/exact-json.js";
import { scrubCall } from "../scrub.js";

export interface StubCall {
  name: string;
  arguments: unknown;
  caseId: string;
}

/** Gives nothing for a call that it cannot answer. */
export type Stub = (call: StubCall) => ToolReply | undefined | Promise<ToolReply | undefined>;

/** Models and tools hand JSON around as text, and a session holds it parsed. */
function parsedIfJson(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    return parseExactJson(value);
  } catch {
    return value;
  }
}

/** As a session would hold it, where a function gives a long id as a `bigint`. */
function copyOf(value: unknown): unknown {
  const exact = (big: bigint): number | string => (Number.isSafeInteger(Number(big)) ? Number(big) : String(big));
  const text = JSON.stringify(value, (_, item) => (typeof item === "bigint" ? exact(item) : item));
  return text && JSON.parse(text);
}

/** Equal for calls with the same name and arguments, whatever their key order or spacing. */
export const callKey = (call: Pick<ToolExchange, "name" | "arguments">): string =>
  canonicalJson([call.name, parsedIfJson(call.arguments) || {}]);

export const isAnswered = ({ result, error }: ToolReply): boolean => result !== undefined || Boolean(error);

/** As in production, a result that says that it is an error is one. */
function errorIn({ result, error }: ToolExchange): string | undefined {
  const isFlagged = objectOf(result).isError === true || objectOf(result).is_error === true;
  if (error || !(isFlagged || readsAsError(result))) return error ?? undefined;
  return typeof result === "string" ? result : JSON.stringify(result);
}

export interface Settled {
  toolCalls: ToolExchange[];
  /** An unrecorded call that the agent itself failed. Most likely it looked for a recording, and found none. */
  unexplained: ToolExchange | undefined;
}

export interface RecordedTools {
  /** The call with its answer, or without one if nobody has any. */
  call(name: string, given: unknown): Promise<ToolExchange>;
  /** All the calls of a run: those that the agent reports, and those that it made here and left out. */
  settle(reported: AgentAnswer["toolCalls"]): Promise<Settled>;
}

export function recordedTools({ id, input }: Case, stub: Stub | undefined, redactor: Redactor): RecordedTools {
  const recordings = new Map<string, ToolExchange[]>();
  for (const one of input.toolResults ?? [])
    recordings.set(callKey(one), [...(recordings.get(callKey(one)) ?? []), one]);
  const served: ToolExchange[] = [];

  // An agent may know a value, such as its shop's address, of which a promoted case has only the pseudonym.
  const recordingsOf = (made: ToolExchange): ToolExchange[] | undefined =>
    recordings.get(callKey(made)) ?? recordings.get(callKey(scrubCall(redactor, made)));

  async function answer(made: ToolExchange): Promise<ToolExchange> {
    const queue = recordingsOf(made);
    // Equal calls get the recorded answers in order, and then the last one again.
    const recorded = queue && queue.length > 1 ? queue.shift() : queue?.[0];
    const reply = recorded ?? (await stub?.({ name: made.name, arguments: made.arguments, caseId: id }));
    return { ...made, result: structuredClone(reply?.result), error: reply?.error ?? undefined };
  }

  return {
    async call(name, given) {
      const made: ToolExchange = { name, arguments: copyOf(parsedIfJson(given)) };
      served.push(made);
      return structuredClone(Object.assign(made, await answer(made)));
    },
    async settle(reported = []) {
      const calls: ToolExchange[] = [];
      let unexplained: ToolExchange | undefined;
      const unclaimed = [...served];
      for (const one of reported) {
        const made = { ...one, arguments: parsedIfJson(one.arguments), result: parsedIfJson(one.result) };
        const key = callKey(made);
        const index = unclaimed.findIndex((other) => callKey(other) === key);
        const [seen] = index < 0 ? [] : unclaimed.splice(index, 1);
        if (seen) calls.push({ ...made, result: parsedIfJson(seen.result), error: seen.error });
        else if (!isAnswered(made)) calls.push(await answer(made));
        else {
          const error = errorIn(made);
          if (error && !recordingsOf(made)) unexplained ??= made;
          calls.push({ ...made, error });
        }
      }
      return { toolCalls: [...calls, ...unclaimed], unexplained };
    },
  };
}
