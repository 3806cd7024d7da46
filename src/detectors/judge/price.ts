import { calcPrice } from "@pydantic/genai-prices";
import type { JudgeSettings } from "../../schemas/config/judge.js";
import type { Question } from "./question.js";

export interface Usage {
  inputTokens: number;
  outputTokens: number;
}

/** A recording is JSON with ids and numbers in it, and takes more tokens than prose does. */
const CHARS_PER_TOKEN = 3;
/** The reply of a model that does not reason first. */
const USUAL_OUTPUT_TOKENS = 100;

export function expectedUsage({ promptChars }: Question): Usage {
  return { inputTokens: Math.ceil(promptChars / CHARS_PER_TOKEN), outputTokens: USUAL_OUTPUT_TOKENS };
}

/** Null when neither the settings nor the built-in list has the model. */
export function costOf(model: string, { inputTokens, outputTokens }: Usage, { prices }: JudgeSettings): number | null {
  const price = Object.hasOwn(prices, model) ? prices[model] : undefined;
  if (price) return (inputTokens * price.input + outputTokens * price.output) / 1e6;
  return calcPrice({ input_tokens: inputTokens, output_tokens: outputTokens }, model)?.total_price ?? null;
}

export const noPriceProblem = (model: string): string =>
  `The price of ${model} is unknown, so its dailyBudgetUsd cannot be kept. Give it under judge.prices in signals.yaml.`;

export function isPriced(model: string, settings: JudgeSettings): boolean {
  return costOf(model, { inputTokens: 1, outputTokens: 1 }, settings) !== null;
}
