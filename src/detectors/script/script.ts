import { basename } from "node:path";
import { transform } from "sucrase";
import { z } from "zod";
import { InputError, messageOf } from "../../schemas/errors.js";
import type { Session } from "../../schemas/session.js";
import type { Outcome } from "../../schemas/verdict.js";
import type { Stage } from "../batch.js";
import { outcomeFrom } from "../occurrences.js";
import { harnessed, readField } from "./harness.js";
import { openSandbox } from "./sandbox.js";

const Found = z.union([z.boolean(), z.array(z.unknown())]);
const Reply = z.object({ returned: z.union([Found, z.object({ match: Found, reason: z.string().nullish() })]) });

function toCommonJs(source: string, filename: string): string {
  try {
    return transform(source, { transforms: ["typescript", "imports"], disableESTransforms: true }).code;
  } catch (error) {
    const [, cause, line] = /^(.*) \((\d+):\d+\)$/s.exec(messageOf(error)) ?? [];
    throw new InputError(line ? `${filename}:${line}: ${cause}` : `${filename}: ${messageOf(error)}`);
  }
}

/** Throws `InputError` if the script does not load. `decide` throws if the script fails. */
export async function compileScript(file: string, source: string): Promise<Omit<Stage<Outcome>, "failure">> {
  const filename = basename(file);
  const program = { code: harnessed(toCommonJs(source, filename)), filename };
  const { run, together } = await openSandbox();
  try {
    run(program, undefined);
  } catch (error) {
    throw new InputError(`${filename} does not load: ${messageOf(error).replace(/^Error: /, "")}`);
  }
  function decide(session: Session): Outcome {
    const text = run(program, (name) => readField(session, name));
    const reply = Reply.safeParse(JSON.parse(text));
    if (!reply.success) {
      const got = text.slice('{"returned":'.length, -1).slice(0, 100) || "nothing";
      throw new Error(`it must return true, false, a list or { match, reason }, and it returned ${got}`);
    }
    const { returned } = reply.data;
    if (typeof returned === "boolean" || Array.isArray(returned)) return outcomeFrom(returned, session);
    return outcomeFrom(returned.match, session, returned.reason ?? "");
  }
  return { decide, together };
}
