/** The prices in the settings. They apply when a session is read, so they also correct calls that came earlier. */
import { listPriceOf } from "../collector/call-facts.js";
import type { Config } from "../schemas/config/index.js";
import type { SpanRecord } from "../schemas/records.js";
import { fitsPattern } from "./name-patterns.js";

type Prices = Config["prices"];

/** A whole name wins over a pattern. */
function priceFor(model: string, prices: Prices): Prices[string] | undefined {
  const fitting = Object.entries(prices).filter(([pattern]) => fitsPattern(model, pattern));
  return (fitting.find(([pattern]) => !pattern.includes("*")) ?? fitting[0])?.[1];
}

export function applyPrice(span: SpanRecord, prices: Prices): void {
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 } = span;
  if (inputTokens + outputTokens === 0) return;
  const price = [span.requestModel, span.responseModel].map((model) => model && priceFor(model, prices)).find(Boolean);
  if (!price) return;
  if (typeof price === "string") {
    span.costUsd = listPriceOf({ ...span, responseModel: price, requestModel: "" }, span.startMs) ?? span.costUsd;
    return;
  }
  const { input, output, cacheRead = input, cacheWrite = input } = price;
  const fresh = inputTokens - cacheReadTokens - cacheWriteTokens;
  span.costUsd =
    (fresh * input + cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite + outputTokens * output) / 1e6;
}

export function hasPrice(model: string, prices: Prices, atMs: number): boolean {
  const price = priceFor(model, prices) ?? model;
  return typeof price !== "string" || listPriceOf({ responseModel: price, inputTokens: 1 }, atMs) !== undefined;
}
