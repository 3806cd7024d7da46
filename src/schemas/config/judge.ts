import { z } from "zod";

export const JudgeSettings = z.strictObject({
  baseUrl: z.url().default("https://api.openai.com/v1"),
  apiKey: z.string().optional(),
});
export type JudgeSettings = z.infer<typeof JudgeSettings>;

export const judgeSettings = { judge: JudgeSettings.optional() };
