/** A dataset file: one case on each line. Promotion and review leave every other line as its author wrote it. */
import { existsSync } from "node:fs";
import { parse } from "node:path";
import { type AcceptedAnswer, Case, Expectation } from "../schemas/case.js";
import { canonicalJson, caseId, datasetVersion } from "../schemas/case-id.js";
import { InputError } from "../schemas/errors.js";
import { LONG_NUMBER, parseExactJson } from "../text/exact-json.js";
import { checked, parseJson, readWhole, writeWhole } from "./files.js";

/** A case written by hand needs only a name and an input. */
const WrittenCase = Case.partial({ id: true, suite: true }).extend({ expect: Expectation.default({}) });

interface Line {
  text: string;
  /** Undefined on a blank line. */
  parsed: Case | undefined;
}

export interface DatasetFile {
  file: string;
  /** A hash of the cases' content. */
  version: string;
  cases: Case[];
}

function readLines(file: string): { lines: Line[]; ending: string } {
  const content = readWhole(file);
  if (/^\s*(?:\[|\{\s*$)/.test(content.trimStart().split("\n", 1)[0] ?? "")) {
    throw new InputError(`${file}:1: a dataset has one whole case on each line. \`jq -c\` rewrites JSON that way.`);
  }
  const lineOfId = new Map<string, number>();
  const texts = content.trimEnd() ? content.trimEnd().split(/\r\n?|\n/) : [];
  const lines = texts.map((text, index): Line => {
    if (!text.trim()) return { text, parsed: undefined };
    const place = `${file}:${index + 1}`;
    const rounded = checked(WrittenCase, parseJson(text, place), place);
    const written = LONG_NUMBER.test(text) ? checked(WrittenCase, parseExactJson(text), place) : rounded;
    const suite = written.suite ?? parse(file).name;
    // RFC 8785 knows only doubles.
    const id = written.id ?? caseId(suite, written.name, rounded.input);
    const earlier = lineOfId.get(id);
    if (earlier) {
      throw new InputError(
        `${place}: line ${earlier} has the same case id. Give a copy its own name, and remove its id.`,
      );
    }
    lineOfId.set(id, index + 1);
    const messages = written.input.messages.map((one) => ({ ...one, role: one.role.trim().toLowerCase() }));
    return { text, parsed: { ...written, id, suite, input: { ...written.input, messages } } };
  });
  return { lines, ending: content.includes("\r\n") ? "\r\n" : "\n" };
}

const casesIn = (lines: Line[]): Case[] => lines.flatMap(({ parsed }) => parsed ?? []);

function writeLines(file: string, lines: Line[], ending: string): void {
  writeWhole(file, lines.map(({ text }) => text + ending).join(""));
}

export function readDataset(file: string): DatasetFile {
  const cases = casesIn(readLines(file).lines);
  return { file, version: datasetVersion(cases), cases };
}

export interface Merged {
  added: number;
  /** The ids of the withdrawn cases that the file had. */
  removed: string[];
  total: number;
  version: string;
}

/** Appends the cases whose ids the file lacks, and drops withdrawn ones. With no change, it neither makes nor touches the file. */
export function mergeIntoDataset(file: string, cases: Case[], withdrawnIds: string[] = []): Merged {
  const { lines: before, ending } = existsSync(file) ? readLines(file) : { lines: [], ending: "\n" };
  const removed = casesIn(before).flatMap(({ id }) => (withdrawnIds.includes(id) ? [id] : []));
  const lines = before.filter(({ parsed }) => !parsed || !removed.includes(parsed.id));
  const known = new Set(casesIn(lines).map(({ id }) => id));
  const added = cases.filter(({ id }) => !known.has(id)).map((parsed) => ({ text: JSON.stringify(parsed), parsed }));
  if (added.length || removed.length) writeLines(file, [...lines, ...added], ending);
  const all = casesIn([...lines, ...added]);
  return { added: added.length, removed, total: all.length, version: datasetVersion(all) };
}

export function isAccepted({ accepted = [] }: Expectation, answer: AcceptedAnswer): boolean {
  return accepted.some((one) => canonicalJson(one) === canonicalJson(answer));
}

/** The file's text with these cases' expectations changed. Nothing is written, and a case that is gone is left out. */
export function withExpectations(
  file: string,
  changes: Map<string, (expect: Expectation) => Expectation>,
): { text: string | undefined; missing: string[] } {
  const { lines, ending } = existsSync(file) ? readLines(file) : { lines: [], ending: "\n" };
  const missing = new Set(changes.keys());
  let isChanged = false;
  const texts = lines.map(({ text, parsed }) => {
    const change = parsed && changes.get(parsed.id);
    if (!parsed || !change) return text;
    missing.delete(parsed.id);
    const expect = change(parsed.expect);
    if (canonicalJson(expect) === canonicalJson(parsed.expect)) return text;
    isChanged = true;
    // Long integers are written back as strings, which would change an id that is computed.
    return JSON.stringify({ ...(LONG_NUMBER.test(text) && { id: parsed.id }), ...parseExactJson(text), expect });
  });
  return { text: isChanged ? texts.map((text) => text + ending).join("") : undefined, missing: [...missing] };
}
