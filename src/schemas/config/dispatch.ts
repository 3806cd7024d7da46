import { z } from "zod";
import { Duration } from "../time.js";

const COMMAND_HELP = "expected the program and its arguments as a list, such as [./fix.sh, --draft]; no shell runs it";

/** Where a brief for a coding agent goes. */
export const DispatchTarget = z
  .strictObject({
    webhook: z
      .strictObject({
        url: z.url({ protocol: /^https?$/, error: "expected an http or https address" }),
        secret: z.string().min(1),
      })
      .optional(),
    /** Gets the brief on its standard input. */
    command: z.array(z.coerce.string(), COMMAND_HELP).min(1, COMMAND_HELP).optional(),
    /** How long the command may run. */
    timeout: Duration.default("30m"),
  })
  .refine(({ webhook, command }) => !webhook !== !command, "give exactly one of webhook and command");
export type DispatchTarget = z.infer<typeof DispatchTarget>;
