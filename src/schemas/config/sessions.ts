import { z } from "zod";

const NamePattern = z
  .string()
  .trim()
  .min(1)
  .refine(
    (pattern) => !/^\^|\$$|\.\+|\||^\.\*/.test(pattern),
    'this is not a regular expression: write a whole name, with * for any text, such as "*title*"',
  );
const patterns = z.array(NamePattern).default([]);

export const sessionSettings = {
  /** Names of spans and agents whose work is a side call, or a sub-agent's. */
  threads: z.strictObject({ side: patterns, agent: patterns }).prefault({}),
  /** Whether a session with no step of an agent, such as a health check, is evaluated and counted. */
  countEmptySessions: z.boolean().default(false),
};
