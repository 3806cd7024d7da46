/** Checks a signal's detector against the examples in its file. */

import { createRunner } from "../detectors/judge/direct.js";
import type { JudgeSettings } from "../schemas/config/judge.js";
import type { SignalDefinition } from "../schemas/signal.js";
import type { VerdictStatus } from "../schemas/verdict.js";

export interface ExampleResult {
  /** Its file, or its place in the list. */
  example: string;
  note: string;
  expected: "match" | "no_match";
  status: VerdictStatus;
  /** The detector's reason, or its first piece of evidence. */
  reason: string;
  passed: boolean;
}

/** A session out of scope is no match. An error passes for neither answer. */
export async function testExamples(
  definition: SignalDefinition,
  settings: JudgeSettings | undefined,
): Promise<ExampleResult[]> {
  const run = await createRunner(definition, settings);
  return Promise.all(
    definition.examples.map(async ({ session, match, note, file }, index): Promise<ExampleResult> => {
      const { status, reason, occurrences } = await run(session);
      return {
        example: file ?? `example ${index + 1}`,
        note,
        expected: match ? "match" : "no_match",
        status,
        reason: reason || (occurrences[0]?.summary ?? ""),
        passed: status !== "error" && (status === "match") === match,
      };
    }),
  );
}
