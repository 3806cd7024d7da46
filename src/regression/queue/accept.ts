import { InputError } from "../../schemas/errors.js";
import type { Queue } from "../../schemas/queue.js";
import { type Acceptance, acceptAnswers } from "../dataset.js";
import { OUTPUT_MISMATCH } from "../replay/failures.js";

/** Updates the expected values of those cases that are in a dataset. Gives the files that it changed. */
export function acceptVariation(queue: Queue, caseIds: string[]): string[] {
  const chosen = new Set(caseIds);
  const byFile = new Map<string, Acceptance[]>();
  for (const { id, name, dataset, answer, failure } of queue.cases) {
    if (!chosen.has(id) || !dataset) continue;
    if (!answer) throw new InputError(`"${name}" gave no answer, so there is no variation to accept.`);
    const acceptances = byFile.get(dataset) ?? [];
    acceptances.push({ id, answer, isOnlyOutput: failure?.errorClass === OUTPUT_MISMATCH });
    byFile.set(dataset, acceptances);
  }
  for (const [file, acceptances] of byFile) acceptAnswers(file, acceptances);
  return [...byFile.keys()];
}
