import { z } from "zod";
import { typedEnum } from "../signal.js";
import { Duration } from "../time.js";

const MIN_SECRET_LENGTH = 16;
const SECRET_HELP = `expected at least ${MIN_SECRET_LENGTH} characters; make some with: openssl rand -hex 24`;
const Secret = z.string(SECRET_HELP).trim().min(MIN_SECRET_LENGTH, SECRET_HELP);

const texts = (example: string): z.ZodDefault<z.ZodArray<z.ZodString>> =>
  z
    .array(
      z.string("expected text; put it in quotes").regex(/\S/, "this cannot be blank"),
      `expected a list, such as [${example}]`,
    )
    .default([]);

export const RedactionSettings = z
  .strictObject({
    /** Whether the built-in patterns and field names apply. The settings below hold either way. */
    enabled: z.boolean().default(true),
    /** The secret behind pseudonyms. Embedded mode makes one on first start; a cluster must share one. */
    key: Secret.optional(),
    /** RE2 patterns. With a group, only the first group is replaced. */
    patterns: texts("'MRN-\\d+'"),
    /** Names of attributes and JSON fields whose values are replaced. */
    fields: texts("date_of_birth"),
    hashUserIds: z.boolean().default(false),
    content: typedEnum(["keep", "drop"]).default("keep"),
    /** When set, content is kept only where this attribute is true. */
    consentAttribute: z.string().min(1).optional(),
  })
  .refine(({ content, consentAttribute }) => content === "keep" || !consentAttribute, {
    path: ["consentAttribute"],
    error: "content: drop keeps nothing, with or without consent; remove one of the two",
  });
export type RedactionSettings = z.infer<typeof RedactionSettings>;

export const SCOPES = ["ingest", "read", "write"] as const;
export type Scope = (typeof SCOPES)[number];

export const AccessToken = z.strictObject({
  token: Secret.regex(/^[!-~]*$/, "a token travels in a header, so it holds only ASCII and no spaces"),
  scopes: z.array(typedEnum(SCOPES), "expected a list, such as [read, write]").min(1),
});

export const privacySettings = {
  redaction: RedactionSettings.prefault({}),
  retention: z.strictObject({ content: Duration.default("30d"), verdicts: Duration.default("400d") }).prefault({}),
  /** By name. With none, the server is open, and listens only on loopback. */
  tokens: z.record(z.string(), AccessToken, "expected names, each with a token and its scopes").default({}),
};
