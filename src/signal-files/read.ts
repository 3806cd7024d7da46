import { readdirSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { z } from "zod";
import { compileSignal, DefinitionError } from "../detectors/compile.js";
import { checkDefinition } from "../detectors/threads/run.js";
import { readText } from "../runtime/text-file.js";
import { parseYaml, type YamlFile } from "../runtime/yaml-file.js";
import { InputError } from "../schemas/errors.js";
import { Example, MAX_EXAMPLES, SignalDefinition } from "../schemas/signal.js";
import { ExampleSession, readExampleSession } from "./example-sessions.js";

export const DEFAULT_SIGNALS_FOLDER = "signals";

export interface SignalFile {
  file: string;
  text: string;
  definition: SignalDefinition;
}

/** As people write it: an example's session is a file name, or the session itself. */
const WrittenSignal = SignalDefinition.extend({
  examples: z.array(Example.extend({ session: z.unknown() })).default([]),
});

const ReadSignal = SignalDefinition.extend({
  examples: z.array(Example.extend({ session: ExampleSession })).max(MAX_EXAMPLES),
});

/** Files that a signal names are found from its folder. Text with no folder, as sent to the API, may name none. */
async function definitionOf(yaml: YamlFile, folder: string | undefined): Promise<SignalDefinition> {
  function readBeside<Result>(path: PropertyKey[], name: string, read: (file: string) => Result): Result {
    if (folder === undefined) throw yaml.problem(path, "text cannot name a file; save it, and use the command");
    try {
      return read(isAbsolute(name) ? name : join(folder, name));
    } catch (error) {
      throw error instanceof InputError ? yaml.problem(path, error.message) : error;
    }
  }

  const written = yaml.check(WrittenSignal, yaml.value);
  const { detector } = written;
  if (detector?.script && detector.source === undefined) {
    // A checkout with other line endings holds the same script, and must not make a new version.
    detector.source = readBeside(["detector", "script"], detector.script, readText).replace(/\r\n?/g, "\n");
  }
  const examples = written.examples.map((example, index) => {
    const { session } = example;
    if (typeof session !== "string") return example;
    const path = ["examples", index, "session"];
    return { ...example, file: session, session: readBeside(path, session, readExampleSession) };
  });
  const definition = yaml.check(ReadSignal, { ...written, examples });
  try {
    // Text with no folder was sent to a server.
    await (folder === undefined ? checkDefinition : compileSignal)(definition);
  } catch (error) {
    throw error instanceof DefinitionError ? yaml.problem(error.path, error.problem) : error;
  }
  return definition;
}

/** Checks the text of a signal file. It reads nothing from disk, so it is safe for text sent to the server. */
export async function parseSignalText(text: string, name = "signal"): Promise<SignalDefinition> {
  return definitionOf(parseYaml(text, name), undefined);
}

function filesAt(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new InputError(`There is no file or folder ${path}. \`signals init\` writes starter signals.`);
  if (!stats.isDirectory()) return [path];
  // Hidden names are editors' lock files, and the second copy that a Kubernetes volume keeps.
  const names = readdirSync(path).filter((name) => !name.startsWith(".") && name !== "node_modules");
  return names.sort().flatMap((name) => {
    const child = join(path, name);
    return /\.ya?ml$/i.test(name) || statSync(child, { throwIfNoEntry: false })?.isDirectory() ? filesAt(child) : [];
  });
}

/** Loads files, and folders with all below them. One `InputError` lists the mistakes of every file. */
export async function loadSignalFiles(paths: string[]): Promise<SignalFile[]> {
  const files = new Map(paths.flatMap(filesAt).map((file) => [resolve(file), file]));
  const loaded = new Map<string, SignalFile>();
  const problems: string[] = [];
  for (const file of files.values()) {
    try {
      const text = readText(file);
      const yaml = parseYaml(text, file);
      const definition = await definitionOf(yaml, dirname(file));
      const earlier = loaded.get(definition.id);
      if (earlier) throw yaml.problem(["id"], `"${definition.id}" is also the id in ${earlier.file}`);
      loaded.set(definition.id, { file, text, definition });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(error.message);
    }
  }
  if (problems.length > 0) throw new InputError(problems.join("\n"));
  return [...loaded.values()];
}
