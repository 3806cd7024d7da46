import { mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { z } from "zod";
import { readText } from "../runtime/text-file.js";
import { InputError, messageOf } from "../schemas/errors.js";

/** A file is read as one string, and Node's strings end at 512 MB. */
const MAX_FILE_MB = 400;

export function readWhole(file: string): string {
  if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_MB * 1e6) {
    throw new InputError(`${file} is over the limit of ${MAX_FILE_MB} MB. Split it into several files.`);
  }
  return readText(file);
}

/** The path itself, or for a folder its files with this ending, by name. */
export function filesAt(path: string, ending: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => name.toLowerCase().endsWith(ending) && !name.startsWith("."));
  if (names.length === 0) throw new InputError(`${path} holds no ${ending} file.`);
  return names.sort().map((name) => join(path, name));
}

/** `place` names the file, or the line of one. */
export function parseJson(text: string, place: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    if (/^(?:<{7}|={7}|>{7})/m.test(text)) throw new InputError(`${place} holds a merge conflict. Keep both sides.`);
    throw new InputError(`${place} is not JSON: ${messageOf(error).replace(/\s+/g, " ")}.`);
  }
}

export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown, place: string): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const causes = result.error.issues.slice(0, 3).map(({ path, message }) => [path.join("."), message]);
  throw new InputError(`${place}: ${causes.map((cause) => cause.filter(Boolean).join(": ")).join("; ")}`);
}

/** Writes beside the file first, so that a crash never leaves half of it. */
export function writeWhole(file: string, text: string): void {
  const draft = `${file}.${Math.random().toString(36).slice(2)}.tmp`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(draft, text);
    renameSync(draft, file);
  } catch (error) {
    throw new InputError(`Cannot write ${file}: ${messageOf(error).replace(/^\w+: |, \w+ '.*'$/g, "")}.`);
  }
}

/** The same on every system and in every checkout. */
export const portablePath = (file: string): string => relative(".", resolve(file)).split(sep).join("/");

/** Orders text the same way in every locale. */
export const byText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
