/** What a person reads in an error: its code, and the sentence that a group of errors has in common. */
import { STATUS_CODES } from "node:http";
import { stripVTControlCharacters } from "node:util";
import { GAP } from "../text/quoted-text.js";

const MAX_READ = 600;
const REASON_PHRASES = [...Object.values(STATUS_CODES), "Client Error", "Server Error", "status code"].join("|");

/** Each captures the code. A bare number may be an amount or an order, so a code needs words or a place that say so. */
const CODE_PATTERNS = [
  /(?:\bHTTP(?:\/[\d.]+|[ _-]?Error)?|status(?:[ _]?code)?|\berrno|\b(?:error|exit|response)[ _]?code|exited with code|["']code)["']?[ :=]*\(?["']?(-?\d{1,5})\b(?![.,]\d)/i,
  new RegExp(`\\b([345]\\d\\d)[ :(-]+(?:${REASON_PHRASES})\\b`, "i"),
  new RegExp(`\\b(?:${REASON_PHRASES}) \\(([345]\\d\\d)\\)`, "i"),
  /(?:^|(?:Error|Exception):? \(?|\b(?:returned|responded with|answered|failed with) (?:an? )?)([45]\d\d)\b(?![.,]\d| ?m?s\b)/i,
];

/** An HTTP status, an exit code or an errno. Unlike other numbers in an error, it tells one cause from another. */
export function errorCodeOf(error: string): { code: string; words: string } | undefined {
  const start = error.slice(0, MAX_READ);
  const [words, code] = CODE_PATTERNS.map((pattern) => pattern.exec(start)).find(Boolean) ?? [];
  return words && code ? { code, words } : undefined;
}

/** The message within a JSON body, or within Python's print of one. */
const INNER_MESSAGE = /[[{].*?["'](?:message|error|detail|msg)["']: ?(?:"((?:[^"\\]|\\.)+)"|'((?:[^'\\]|\\.)+)').*/s;

function sentenceOf(error: string): string {
  const text = stripVTControlCharacters(error).trim();
  const lines = text.split(/\r?\n/).filter((line) => /^\S/.test(line));
  const headline = text.startsWith("Traceback") ? (lines[1] ?? "") : /^[[{]/.test(text) ? text : (lines[0] ?? "");
  return headline
    .slice(0, MAX_READ)
    .replace(INNER_MESSAGE, (_, double?: string, single?: string) =>
      (double ?? single ?? "").replace(/\\(["'])/g, "$1"),
    )
    .replace(/^Error: /, "");
}

/** The first error's sentence, with a gap in place of each run of words that some other error lacks. */
export function commonSentence([first = "", ...others]: string[]): string {
  const wordsOf = (error: string): string[] => sentenceOf(error).split(/\s+/);
  const words = wordsOf(first);
  const common = new Set(words);
  for (const other of others) {
    const own = new Set(wordsOf(other));
    for (const word of common) if (!own.has(word)) common.delete(word);
  }
  return words
    .map((word) => (common.has(word) ? word : GAP))
    .filter((word, place, all) => word !== GAP || all[place - 1] !== GAP)
    .join(" ");
}
