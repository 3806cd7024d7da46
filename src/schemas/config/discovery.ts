import { z } from "zod";
import { Duration } from "../time.js";

const PoorScore = z
  .strictObject({ below: z.number().optional(), above: z.number().optional() }, "expected {below: N} or {above: N}")
  .refine(({ below, above }) => below !== undefined || above !== undefined, "give below or above");
export type PoorScore = z.infer<typeof PoorScore>;

export const EmbeddingSettings = z.strictObject({
  /** An OpenAI-compatible endpoint. Without it, the model runs in the server's process. */
  baseUrl: z.url({ protocol: /^https?$/, error: "expected an http or https address" }).optional(),
  apiKey: z.string().trim().optional(),
  model: z.string().min(1).optional(),
  /** For one request to the endpoint, with its retries. */
  timeout: Duration.default("20s"),
});
export type EmbeddingSettings = z.infer<typeof EmbeddingSettings>;

export const discoverySettings = {
  discovery: z
    .strictObject({
      embeddings: EmbeddingSettings.refine(({ baseUrl, apiKey }) => baseUrl || !apiKey, {
        path: ["apiKey"],
        error: "a key needs baseUrl beside it, such as https://api.openai.com/v1",
      }).prefault({}),
      /** The least mean cosine similarity at which two groups become one. Without it, the data decides. */
      similarity: z.number().gt(0).lt(1, "similarity is between 0 and 1: write 0.7 for 70%").optional(),
      /** Which scores mark a failure. Without it, any score in the lower half of its scale does. */
      scores: z.record(z.string(), PoorScore).optional(),
    })
    .prefault({}),
};
