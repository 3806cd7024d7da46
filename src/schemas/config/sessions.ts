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

const perMillion = z.number("write dollars for a million tokens, such as 2.5").nonnegative();
const Price = z.union(
  [
    z.string().min(1),
    z.strictObject({
      input: perMillion,
      output: perMillion,
      cacheRead: perMillion.optional(),
      cacheWrite: perMillion.optional(),
    }),
  ],
  "write dollars for a million tokens, as in { input: 2.5, output: 10 }, or the name of a model with the same price",
);

export const sessionSettings = {
  /** By a model's name: dollars for a million tokens, or the public name of the model. */
  prices: z.record(NamePattern, Price).default({}),
  /** Names of spans and agents whose work is a side call, or a sub-agent's. */
  threads: z.strictObject({ side: patterns, agent: patterns }).prefault({}),
  /** Whether a session with no step of an agent, such as a health check, is evaluated and counted. */
  countEmptySessions: z.boolean().default(false),
};
