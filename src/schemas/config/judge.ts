import { z } from "zod";
import { Duration, durationMs, HOUR_MS } from "../time.js";

/** US dollars for a million tokens. */
const Price = z.strictObject({ input: z.number().min(0), output: z.number().min(0) });

export const JudgeSettings = z.strictObject({
  baseUrl: z
    .url({ protocol: /^https?$/, error: "expected an http or https address, such as http://localhost:8080/v1" })
    .default("https://api.openai.com/v1"),
  apiKey: z.string().trim().optional(),
  /** Requests in flight from one process. */
  concurrency: z.int().min(1).max(256).default(4),
  timeout: Duration.refine((text) => durationMs(text) > 0 && durationMs(text) <= HOUR_MS, "the limit is 1h").default(
    "2m",
  ),
  /** The conversation is cut to this length, and the examples together to half of it. */
  maxInputChars: z.int().min(2000).default(100_000),
  /** A reasoning model's thinking counts too. */
  maxOutputTokens: z.int().min(16).default(2000),
  /** Ollama knows only `max_tokens`, and OpenAI's reasoning models refuse it. */
  tokenParameter: z.enum(["max_completion_tokens", "max_tokens"]).default("max_completion_tokens"),
  /** Left out unless set, because many reasoning models refuse any value. */
  temperature: z.number().min(0).max(2).optional(),
  /** By model name, for models that the built-in price list lacks or has wrong. */
  prices: z.record(z.string(), Price).default({}),
});
export type JudgeSettings = z.infer<typeof JudgeSettings>;

export const judgeSettings = { judge: JudgeSettings.optional() };
