import { z } from "zod";
import { Duration } from "../time.js";

export const RedactionSettings = z.strictObject({
  enabled: z.boolean().default(true),
  /** The secret behind pseudonyms. Embedded mode makes one on first start; a cluster must share one. */
  key: z.string().min(16).optional(),
});
export type RedactionSettings = z.infer<typeof RedactionSettings>;

export const privacySettings = {
  redaction: RedactionSettings.prefault({}),
  retention: z.strictObject({ content: Duration.default("30d"), verdicts: Duration.default("400d") }).prefault({}),
};
