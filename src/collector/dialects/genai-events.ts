/** The GenAI conventions' events. Each may come as a span event or as a log record. */
import type { Json } from "../../schemas/records.js";
import { isObject, type JsonObject, numberOf, objectOf, parsed, stringOf, textOf } from "../json.js";
import { plain, type RawEvent, structured } from "../otlp/raw.js";

const MESSAGE_EVENT = /^gen_ai\.(system|developer|user|assistant|tool)\.message$/;
/** These hold the attributes that the span would. */
const DETAIL_EVENT = /^gen_ai\.(?:client\.inference\.operation\.details|content\.(?:prompt|completion))$/;
const EVALUATION_EVENT = "gen_ai.evaluation.result";

const LABEL_SCORES = new Map([
  ...["pass", "passed", "true", "yes", "correct", "thumbs_up"].map((label) => [label, 1] as const),
  ...["fail", "failed", "false", "no", "incorrect", "thumbs_down"].map((label) => [label, 0] as const),
]);

export interface Score {
  value: number;
  comment: string;
}

export interface EventContent {
  input: Json[];
  output: Json[];
  details: RawEvent[];
  scores: Map<string, Score>;
}

const nameOf = (event: RawEvent): string => stringOf(event.attributes.get("event.name")) ?? event.name;

export const isGenAiEvent = (event: RawEvent): boolean =>
  [MESSAGE_EVENT, DETAIL_EVENT].some((pattern) => pattern.test(nameOf(event))) ||
  ["gen_ai.choice", EVALUATION_EVENT].includes(nameOf(event));

/** A span event has no body, so libraries put it in one attribute, or spread it over several. */
function bodyOf({ body, attributes }: RawEvent): JsonObject {
  const value = structured(body ?? attributes.get("gen_ai.event.content") ?? attributes.get("event.body"));
  if (isObject(value)) return value;
  if (value !== null) return { content: value };
  return Object.fromEntries([...attributes].map(([key, item]) => [key, plain(item)]));
}

function choiceOf(body: JsonObject): Json {
  const message = parsed(body.message ?? null) ?? body;
  const fields = isObject(message) ? message : { content: body.message ?? "" };
  return {
    tool_calls: body.tool_calls ?? null,
    ...fields,
    role: "assistant",
    finish_reason: body.finish_reason ?? null,
  };
}

function addScore(event: RawEvent, scores: Map<string, Score>): void {
  const fields = objectOf(structured(event.body));
  const get = (key: string): Json =>
    plain(event.attributes.get(`gen_ai.evaluation.${key}`) ?? fields[`gen_ai.evaluation.${key}`]);
  const value = get("score.value");
  const score = numberOf(value) ?? LABEL_SCORES.get(textOf(value ?? get("score.label")).toLowerCase());
  if (get("name") && score !== undefined)
    scores.set(textOf(get("name")), { value: score, comment: textOf(get("explanation")) });
}

export function readEvents(events: RawEvent[]): EventContent {
  const content: EventContent = { input: [], output: [], details: [], scores: new Map() };
  for (const event of events) {
    const name = nameOf(event);
    const role = MESSAGE_EVENT.exec(name)?.[1];
    if (role || name === "gen_ai.choice") {
      const body = bodyOf(event);
      if (role) content.input.push({ ...body, role });
      else content.output.push(choiceOf(body));
    } else if (DETAIL_EVENT.test(name)) content.details.push(event);
    else if (name === EVALUATION_EVENT) addScore(event, content.scores);
  }
  return content;
}
