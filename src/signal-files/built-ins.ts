/** The signals that ship with the package: the starters that `signals init` writes, and the rest. */
import { examplePath } from "../runtime/package.js";
import { loadSignalFiles, type SignalFile } from "./read.js";

export async function loadBuiltIns(): Promise<SignalFile[]> {
  const files = await loadSignalFiles([examplePath("starter/signals"), examplePath("built-in")]);
  return files.sort((a, b) => (a.definition.id < b.definition.id ? -1 : 1));
}
