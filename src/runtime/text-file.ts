import { readFileSync } from "node:fs";
import { InputError, messageOf } from "../schemas/errors.js";

/** Reads UTF-8, with or without a byte order mark. */
export function readText(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new InputError(`Cannot read ${file}: ${messageOf(error).replace(/^\w+: |, \w+( '.*')?$/g, "")}.`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(`${file} is not UTF-8 text. Save it with the UTF-8 encoding.`);
  }
}
