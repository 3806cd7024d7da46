import { InputError } from "../schemas/errors.js";
import type { SignalDefinition } from "../schemas/signal.js";
import type { SignalFile } from "../signal-files/read.js";

/** The signals in the files and folders that a command names, or else in the default folder. */
export async function readSignalFiles(paths: string[]): Promise<SignalFile[]> {
  const { DEFAULT_SIGNALS_FOLDER, loadSignalFiles } = await import("../signal-files/read.js");
  const places = paths.length ? paths : [DEFAULT_SIGNALS_FOLDER];
  const files = await loadSignalFiles(places);
  if (!files.length) throw new InputError(`There is no .yaml file in ${places.join(", ")}.`);
  return files;
}

export async function readDefinitions(paths: string[]): Promise<SignalDefinition[]> {
  return (await readSignalFiles(paths)).map((file) => file.definition);
}
