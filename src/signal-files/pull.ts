/** Brings a folder of signal files up to date with a server's signals, changing as little of each file as it can. */
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { z } from "zod";
import { parseYaml } from "../runtime/yaml-file.js";
import type { SignalText } from "../schemas/api/editing.js";
import { canonicalJson } from "../schemas/case-id.js";
import { InputError, messageOf } from "../schemas/errors.js";
import type { SignalDefinition } from "../schemas/signal.js";
import type { SignalFile } from "./read.js";
import {
  type Change,
  differenceOf,
  editText,
  pulledRevisionOf,
  withPulledRevision,
  writtenExample,
  writtenFields,
} from "./write.js";

export interface Pulled {
  id: string;
  file: string;
  /** A file is "kept" if it holds a change that has not been applied. */
  change: "created" | "updated" | "unchanged" | "kept";
  /** From what the file said to what the server says. */
  difference?: string;
}

const isSame = (a: unknown, b: unknown): boolean => canonicalJson([a]) === canonicalJson([b]);

export function writeText(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    throw new InputError(`Cannot write ${file} (${messageOf(error).split(",")[0]}).`);
  }
}

/** `ID.yaml`, unless another signal's file has that name. */
export function newFileIn(folder: string, id: string): string {
  let file = join(folder, `${id}.yaml`);
  for (let nth = 2; existsSync(file); nth++) file = join(folder, `${id}-${nth}.yaml`);
  return file;
}

/** What a file's own text says. Only a path that it names is ever written to, and never one that the server names. */
const References = z.object({
  detector: z.object({ script: z.string().optional(), source: z.string().optional() }).optional(),
  examples: z.array(z.object({ session: z.unknown() })).default([]),
});

/** Also writes the script, if that has a file of its own. */
function changesTo({ file, text, definition: local }: SignalFile, wanted: SignalDefinition): Change[] {
  const references = References.parse(parseYaml(text, file).value);
  const [before, after] = [writtenFields(local), writtenFields(wanted)];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key): Change[] => {
    if (isSame(before[key], after[key])) return [];
    if (key === "examples" && wanted.examples.length) {
      const named = local.examples.filter((_, index) => typeof references.examples[index]?.session === "string");
      const examples = wanted.examples.map((example) =>
        named.some((one) => one.file === example.file && isSame(one.session, example.session))
          ? { session: example.file, match: example.match, note: example.note || undefined }
          : writtenExample(example),
      );
      return [[[key], examples]];
    }
    if (key !== "detector" || !wanted.detector || !local.detector) return [[[key], after[key]]];
    const { script, source } = wanted.detector;
    if (script && script === references.detector?.script && references.detector.source === undefined) {
      writeText(isAbsolute(script) ? script : join(dirname(file), script), source ?? "");
      return [];
    }
    const [had, wants] = [new Map(Object.entries(local.detector)), new Map(Object.entries(wanted.detector))];
    return [...new Set([...had.keys(), ...wants.keys()])].map((part) => [[key, part], wants.get(part)]);
  });
}

/** The server has nothing that this file, or another copy of it, has not had. So any difference is the file's own work. */
function isAhead({ id, revision, writtenBy }: SignalText, { text, definition }: SignalFile): boolean {
  return definition.id === id && (writtenBy.source === "file" || pulledRevisionOf(text) === revision);
}

/** Only a signal that `isNamed` by the user loses a change that its file holds and the server has not seen. */
export function pullSignal(
  signal: SignalText,
  local: SignalFile | undefined,
  { folder, isNamed }: { folder: string; isNamed: boolean },
): Pulled {
  const { id, definition, revision, writtenBy } = signal;
  const file = local?.file ?? newFileIn(folder, id);
  const differs = local && !isSame(local.definition, definition);
  const difference = differs ? differenceOf(["yours", local.definition], ["server", definition]) : undefined;
  if (differs && !isNamed && isAhead(signal, local)) return { id, file, change: "kept", difference };
  const changes = local ? changesTo(local, definition) : [];
  const body = local ? (changes.length ? editText(local.text, changes) : local.text) : signal.yaml;
  const text = writtenBy.source === "file" ? body : withPulledRevision(body, revision);
  if (text !== local?.text) writeText(file, text);
  return { id, file, change: !local ? "created" : differs ? "updated" : "unchanged", difference };
}
