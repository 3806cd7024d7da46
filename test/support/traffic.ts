/** Small scripted conversations, as OTLP/JSON. */
import { createHash } from "node:crypto";

type Attributes = Record<string, string | number | undefined>;

export interface TestSpan {
  resource: Attributes;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  name: string;
  startMs: number;
  endMs: number;
  attributes: Attributes;
  error?: string;
}

const hexOf = (seed: string, digits: number) => createHash("sha256").update(seed).digest("hex").slice(0, digits);
const says = (role: string, content: string) => JSON.stringify([{ role, parts: [{ type: "text", content }] }]);

export interface Turn {
  /** Null for a trace that names no session. */
  session: string | null;
  /** Tells the turns of one session apart. */
  trace?: string;
  atMs: number;
  release?: string;
  service?: string;
  environment?: string;
  user?: string;
  model?: string;
  question?: string;
  answer?: string;
  /** One call of the tool `lookup` for each; text is its error. */
  tools?: (string | null)[];
  attributes?: Attributes;
}

/** One trace of 100 ms: a model call, tool calls, and last the root, which alone names the session. */
export function turn({ session, trace = "", atMs, tools = [], ...rest }: Turn): TestSpan[] {
  const resource = {
    "service.name": rest.service ?? "shop",
    "service.version": rest.release,
    "deployment.environment.name": rest.environment,
  };
  const traceId = hexOf(`${rest.environment}/${session}/${trace}`, 32);
  // Span ids repeat across traces, which is allowed.
  const base = { resource, traceId, parentSpanId: hexOf("root", 16) };
  const chat = {
    ...base,
    spanId: hexOf("chat", 16),
    name: "chat",
    startMs: atMs + 1,
    endMs: atMs + 10,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "openai",
      "gen_ai.request.model": rest.model ?? "gpt-4o-mini",
      "gen_ai.usage.input_tokens": 1000,
      "gen_ai.usage.output_tokens": 100,
      "gen_ai.input.messages": says("user", rest.question ?? `Where is my order? ${trace}`),
      "gen_ai.output.messages": says("assistant", rest.answer ?? `It is on its way. ${trace}`),
    },
  };
  const calls = tools.map((error, index) => ({
    ...base,
    spanId: hexOf(`tool ${index}`, 16),
    name: "execute_tool lookup",
    startMs: atMs + 20 + index,
    endMs: atMs + 21 + index,
    attributes: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup" },
    error: error ?? undefined,
  }));
  const attributes = {
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.conversation.id": session ?? undefined,
    "user.id": rest.user,
    ...rest.attributes,
  };
  const root = { resource, traceId, spanId: base.parentSpanId, name: "agent", startMs: atMs, endMs: atMs + 100 };
  return [chat, ...calls, { ...root, attributes }];
}

const keyValues = (attributes: Attributes) =>
  Object.entries(attributes)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ key, value: typeof value === "string" ? { stringValue: value } : { intValue: value } }));

export function otlp(spans: TestSpan[]): string {
  const resourceSpans = spans.map(({ resource, startMs, endMs, attributes, error, ...identity }) => {
    const span = {
      ...identity,
      startTimeUnixNano: `${startMs}000000`,
      endTimeUnixNano: `${endMs}000000`,
      attributes: keyValues(attributes),
      status: error ? { code: 2, message: error } : undefined,
    };
    return { resource: { attributes: keyValues(resource) }, scopeSpans: [{ spans: [span] }] };
  });
  return JSON.stringify({ resourceSpans });
}

export const turns = (...list: Turn[]) => otlp(list.flatMap(turn));

export const TOOL_ERROR = { rule: "toolCalls.filter(t, t.failed)" };

const message = (role: string, content: string) => JSON.stringify({ role, parts: [{ type: "text", content }] });

/** A conversation with one trace for each turn, in which each model call resends all that went before. */
export function* longConversation(first: Turn, count: number, gapMs = 3000): Generator<TestSpan[]> {
  const history = [message("system", "You are a patient guide.")];
  for (let index = 0; index < count; index++) {
    const words = (role: string) => `${first.user}-${role}-${index} ${hexOf(`${first.session}${role}${index}`, 48)}`;
    const spans = turn({
      ...first,
      trace: `${first.user} ${index}`,
      atMs: first.atMs + index * gapMs,
      answer: words("heard"),
    });
    history.push(message("user", words("said")));
    Object.assign(spans[0]?.attributes ?? {}, { "gen_ai.input.messages": `[${history}]` });
    history.push(message("assistant", words("heard")));
    yield spans;
  }
}
