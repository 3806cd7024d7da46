import { z } from "zod";
import { DAY_MS, Duration, durationMs } from "../time.js";

const COMMAND_HELP = "expected the program and its arguments as a list, such as [./fix.sh, --draft]; no shell runs it";

/** YAML reads `10` and `true` as other than text. */
const Word = z.union([z.string(), z.number().transform(String), z.boolean().transform(String)], "expected text");

const settings = {
  /** Gets the brief on its standard input. */
  command: z
    .array(Word, COMMAND_HELP)
    .refine(([program]) => program, COMMAND_HELP)
    .optional(),
  cwd: z.string().min(1).optional(),
  /** The command gets these, and none of the server's own secrets. */
  env: z.record(z.string(), Word).default({}),
  /** The file that the command's output is appended to. */
  log: z.string().min(1).optional(),
  timeout: Duration.refine(
    (time) => durationMs(time) > 0 && durationMs(time) <= DAY_MS,
    "expected from 1s to 24h",
  ).default("30m"),
  /** What `signals replay` runs, for the brief to quote. */
  replayCommand: z.string().min(1).max(1000).optional(),
};

/** Where a brief for a coding agent goes. */
export function dispatchSettings<Webhook extends z.ZodObject>(webhook: Webhook) {
  return z
    .strictObject({ ...settings, webhook: webhook.optional() })
    .refine(
      (target: { webhook?: unknown; command?: unknown }) => !target.webhook !== !target.command,
      "give exactly one of webhook and command",
    );
}
