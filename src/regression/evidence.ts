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

/** Every `.json` file below the folder, oldest first. */
export function readEvidence(folder: string): Evidence[] {
  const stats = statSync(folder, { throwIfNoEntry: false });
  if (!stats) return [];
  if (!stats.isDirectory()) throw new InputError(`${folder} is a file. Name the folder that holds the evidence files.`);
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.json$/i.test(name))
    .map((name) => ({ file: join(folder, name), writtenMs: statSync(join(folder, name)).mtimeMs }))
    .sort((a, b) => a.writtenMs - b.writtenMs || byText(a.file, b.file))
    .map(({ file }) => checked(Evidence, parseJson(readWhole(file), file), file));
}
