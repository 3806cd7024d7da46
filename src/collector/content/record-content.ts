/** Which of a record's facts become stored messages, by the kind of span. */
import type { Json } from "../../schemas/records.js";
import type { Facts } from "../dialects/dialect.js";
import { type Cuts, listOf, parsed } from "../json.js";
import { plain, structured, type Value } from "../otlp/raw.js";
import type { Content, ContentCache, Stored } from "./content-cache.js";
import { readDocuments } from "./documents.js";
import { isRequest } from "./messages.js";
import { toolCall, toolResult } from "./parts.js";

export interface RecordContent extends Cuts {
  input: Stored[];
  output: Stored[];
  shared: Stored[];
  finishReason?: string | undefined;
  /** A tool's result says that it failed. */
  isError?: boolean;
}

export const noContent = (): RecordContent => ({ input: [], output: [], shared: [], cut: false });
const isPresent = (value: Value | undefined): value is Value => value !== undefined && value !== null;

function storeTools(cache: ContentCache, definitions: Json): Content {
  const cuts = { cut: false };
  const tools = listOf(parsed(definitions, cuts)).map((tool) => parsed(tool, cuts));
  return { stored: tools.length ? [cache.shared({ tools })] : [], ...cuts };
}

export function conversationContent(cache: ContentCache, facts: Facts): RecordContent {
  const content = noContent();
  const take = (part: Content): Stored[] => {
    content.cut ||= part.cut;
    return part.stored;
  };
  const { system, toolDefinitions } = facts;
  const input = facts.inputMessages ?? facts.input;
  const output = facts.outputMessages ?? facts.output;
  content.input = [
    ...(isPresent(system) ? take(cache.remember("system", system, (value) => cache.messages(value, "system"))) : []),
    ...(isPresent(input) ? take(cache.history(input)) : []),
  ];
  if (isPresent(output)) {
    const answer = cache.messages(plain(output), "assistant");
    content.output = take(answer);
    content.finishReason = answer.finishReason;
  }
  if (isPresent(toolDefinitions)) {
    content.shared = [...take(cache.remember("tools", toolDefinitions, (value) => storeTools(cache, value)))];
  }
  return content;
}

/** Below an HTTP span, a chain may be the only one to hold the user's question and the answer that they got. */
export const workflowContent = (cache: ContentCache, facts: Facts): RecordContent =>
  isRequest(structured(facts.input)) ? conversationContent(cache, facts) : noContent();

/** In the form that the call and its result have in the conversation, so that both are stored once. */
export function toolContent(cache: ContentCache, facts: Facts, id: string, name: string): RecordContent {
  const content = noContent();
  const input = facts.toolArguments ?? facts.input;
  const output = facts.toolResult ?? facts.output;
  if (isPresent(input)) {
    content.input.push(cache.message({ role: "assistant", parts: [toolCall(id, name, plain(input), content)] }));
  }
  if (isPresent(output)) {
    const result = toolResult(id, plain(output), false, content);
    content.isError = result.isError;
    content.output.push(cache.message({ role: "tool", parts: [result] }));
  }
  return content;
}

export function retrievalContent(cache: ContentCache, facts: Facts): RecordContent {
  const content = noContent();
  const query = facts.query ?? facts.input;
  const documents = facts.documents ?? facts.output;
  if (isPresent(query)) content.input = cache.messages(plain(query), "user").stored;
  if (isPresent(documents)) content.shared.push(cache.shared({ documents: readDocuments(plain(documents), content) }));
  return content;
}
