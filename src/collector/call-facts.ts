/** Model, usage and cost, in one spelling whatever the library. */
import { calcPrice } from "@pydantic/genai-prices";
import type { CallFacts } from "../schemas/records.js";
import type { Facts } from "./dialects/dialect.js";
import { numberOf, parsed, shorten, textOf } from "./json.js";
import { MAX_NAME_CHARS } from "./limits.js";
import { plain, structured, type Value } from "./otlp/raw.js";

const FINISH_REASONS: [RegExp, string][] = [
  [/^(?:tool_calls?|tool_use|function_call)$/, "tool_call"],
  [/^(?:max_tokens|max_output_tokens|model_length|model_context_window_exceeded)$/, "length"],
  [/^(?:end_turn|stop_sequence|complete|completed|eos)$/, "stop"],
  [
    /^(?:content_filtered|guardrail_intervened|safety|refusal|recitation|blocklist|prohibited_content)$/,
    "content_filter",
  ],
];

/** The AI SDK and Mastra add the API's name to the provider's. */
const API_SUFFIX = /\.(?:chat|responses|messages|completion|embedding|generative-ai)$/;
/** No call comes near this. A larger count is a fault, and would swamp every total. */
const MAX_TOKENS = 1e10;

/** A library that encodes every attribute as JSON leaves quotes around a name or an id. */
export function labelOf(value: Value | undefined): string | undefined {
  if (value === undefined) return undefined;
  const text = textOf(plain(value));
  return shorten(text.startsWith('"') ? textOf(parsed(text)) : text, MAX_NAME_CHARS) || undefined;
}

/** A missing id that was printed would join everyone's conversations into one. */
export function idOf(value: Value | undefined): string | undefined {
  const id = labelOf(value);
  return id === "None" || id === "null" || id === "undefined" ? undefined : id;
}

function finishReasonOf(value: Value | undefined): string | undefined {
  const reasons = structured(value);
  const reason = labelOf(Array.isArray(reasons) ? reasons[0] : reasons)
    ?.toLowerCase()
    .replace(/^finishreason\./, "")
    .replaceAll("-", "_");
  return reason && (FINISH_REASONS.find(([spellings]) => spellings.test(reason))?.[1] ?? reason);
}

function amountOf(value: Value | undefined): number | undefined {
  const amount = numberOf(value);
  return amount !== undefined && amount >= 0 && amount < MAX_TOKENS ? amount : undefined;
}

/** In dollars, by the public price list. Undefined for a model that it does not have. */
export function listPriceOf(call: CallFacts, atMs: number): number | undefined {
  const usage = {
    input_tokens: call.inputTokens ?? 0,
    output_tokens: call.outputTokens ?? 0,
    cache_read_tokens: call.cacheReadTokens ?? 0,
    cache_write_tokens: call.cacheWriteTokens ?? 0,
  };
  const timestamp = new Date(atMs);
  for (const model of [call.responseModel, call.requestModel]) {
    if (!model) continue;
    try {
      // A gateway or a compatible API often reports a provider that does not list the model.
      const price =
        (call.provider && calcPrice(usage, model, { providerId: call.provider, timestamp })) ||
        calcPrice(usage, model, { timestamp });
      if (price) return price.total_price;
    } catch {
      // The library refuses usage that does not fit a model's prices. The call then has no cost.
    }
  }
  return undefined;
}

export function callFactsOf(facts: Facts, atMs: number): CallFacts {
  const cacheRead = amountOf(facts.cacheReadTokens) ?? 0;
  const cacheWrite = amountOf(facts.cacheWriteTokens) ?? 0;
  const input = amountOf(facts.inputTokens);
  const call: CallFacts = {
    provider: labelOf(facts.provider)?.toLowerCase().replace(API_SUFFIX, ""),
    requestModel: labelOf(facts.requestModel),
    responseModel: labelOf(facts.responseModel),
    promptName: labelOf(facts.promptName),
    promptVersion: labelOf(facts.promptVersion),
    finishReason: finishReasonOf(facts.finishReason),
    // The conventions count cached tokens in the input. A smaller input shows a library that, like Anthropic, does not.
    inputTokens: input !== undefined && input < cacheRead + cacheWrite ? input + cacheRead + cacheWrite : input,
    cacheReadTokens: amountOf(facts.cacheReadTokens),
    outputTokens: amountOf(facts.outputTokens),
    cacheWriteTokens: cacheWrite || undefined,
    costUsd: amountOf(facts.costUsd),
  };
  if (call.inputTokens || call.outputTokens) call.costUsd ??= listPriceOf(call, atMs);
  return call;
}
