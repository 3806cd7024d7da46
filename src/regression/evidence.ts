import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { caseId, sha256 } from "../schemas/case-id.js";
import { InputError } from "../schemas/errors.js";
import { Evidence } from "../schemas/evidence.js";
import { byText, checked, parseJson, readWhole, writeWhole } from "./files.js";

export const idOf = (evidence: Evidence): string =>
  evidence.caseId ?? caseId(evidence.suite, evidence.name, evidence.input);

/** A pass and a failure have a file each, so that a later pass does not erase what a flaky case said. */
export function writeEvidence(folder: string, evidence: Evidence): void {
  const id = idOf(evidence);
  const name = /^[\w-]{1,100}$/.test(id) ? id : sha256(id);
  writeWhole(join(folder, `${name}.${evidence.status ?? "run"}.json`), `${JSON.stringify(evidence)}\n`);
}

export interface EvidenceFile {
  evidence: Evidence;
  writtenMs: number;
}

/** Every `.json` file below the folder, oldest first. One that cannot be read goes to `onFault`. */
export function readEvidence(folder: string, onFault: (file: string, error: InputError) => void): EvidenceFile[] {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (!stats) return [];
  if (!stats.isDirectory()) throw new InputError(`${folder} is a file. Name the folder that holds the evidence files.`);
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.json$/i.test(name))
    .sort(byText)
    .flatMap((name) => {
      const file = join(folder, name);
      try {
        const evidence = checked(Evidence, parseJson(readWhole(file), file), file);
        return { evidence, writtenMs: statSync(file).mtimeMs };
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        onFault(file, error);
        return [];
      }
    })
    .sort((a, b) => a.writtenMs - b.writtenMs);
}
