import { pathToFileURL } from "node:url";
import { sha256 } from "../schemas/case-id.js";
import { checkIn, withCheckShown } from "./checks.js";
import { GAP, withoutQuoted } from "./quoted-text.js";

export interface Failure {
  /** The check that failed, or the tool or model that did. */
  assertion: string;
  errorClass: string;
  message: string;
  /** The check as it was written, where the message shows only its values. Version 1 ignores it. */
  check?: string | undefined;
}

/** Version 2 also keeps what tells one check from another, such as a rule's text, a limit or an HTTP status. */
export type SignatureVersion = 1 | 2;

export interface NormaliseOptions {
  /** The checkout's folder. Paths below it become relative, and any other file keeps only its name. */
  root?: string | undefined;
  /** The model's output, where it is known. It is removed even where it has no quotes around it. */
  output?: string | undefined;
  /** The default is 1, whose results never change. */
  version?: SignatureVersion | undefined;
}

// The cause stands at the start of a message. These bounds also bound the time that the patterns below can take.
const MAX_READ = 20_000;
const MAX_LINE = 600;
const MAX_LENGTH = 300;
/** A shorter output, such as "no", would also be found in the message's own words. */
const MIN_OUTPUT = 8;

// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal colours start with the escape character
const COLOUR = /\u001b\[[\d;]*m/g;
const STACK_FRAME = /\n[ \t]+(?:at |❯ )/;
const PYTHON_TRACEBACK = /^Traceback \(most recent call last\):\n(?:[ \t].*\n)*/;

/** Words after which a quoted name belongs to the program, not to the model. */
const NAMING = /\b(?:property|key|KeyError|attribute|field|column|argument|module|package|named?|reading|tool):? $/i;
const NAME = /^[\w$@./-]{1,60}$/;
/** The text that a test looks for is part of the check. */
const BEFORE_NEEDLE = /\b(?:contain|include|match|start with|end with|substring:|pattern:) $/;
const AFTER_NEEDLE = /^ (?:not )?in /;
/** A search of a list may be for the model's output among the allowed ones, so only a name counts there. */
const LIST_BEFORE = /\] (?:not )?to \w+ $/;
const LIST_AFTER = /^ (?:not )?in [[({]/;
const MAX_NEEDLE = 80;

const VALUE = "(?!(?:undefined|null|None) )";
const COMPARISON = "==|!=|<=|>=|<|>";

/** In order: a later step would spoil what an earlier one looks for. */
const STEPS: [RegExp, string][] = [
  // JSON.parse words its complaint after whatever the text happened to hold.
  [/Unexpected (?:token .* is not valid JSON|end of JSON input)|"…" is not valid JSON/, "not valid JSON"],
  [/\b(?:Unexpected|Expected|Unterminated|Bad|No number)\b.* JSON at position .*/, "not valid JSON"],
  [/\b(?:Expecting|Unterminated|Extra data|Invalid)\b.*: line \d+ column \d+ \(char \d+\)/, "not valid JSON"],
  // Values that assertion libraries print without quotes.
  [new RegExp(`\\bexpected ${VALUE}(?:"…"|[[{].*?[\\]}]|[A-Z]\\w* ?[{(].*?[})]) (to|not) `), `expected ${GAP} $1 `],
  [/\b(to (?:deeply |strictly )?(?:equal|be)|to match object) (?:"…"|[[{]).*/, `$1 ${GAP}`],
  [/\bexpected: ?<.*> but was: ?<.*/, `expected: ${GAP} but was: ${GAP}`],
  [new RegExp(`\\bassert ${VALUE}(?:"…"|[[{(]).*? (${COMPARISON}) `), `assert ${GAP} $1 `],
  [new RegExp(`\\b(assert .*? (?:${COMPARISON}|in)) (?:"…"|[[{(]).*`), `$1 ${GAP}`],
  [/\{.*\}/, `{${GAP}}`],
  [/\[[^[\]]*[",][^[\]]*\]/g, `[${GAP}]`],
  [/(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+/g, "EMAIL"],
  // The redactor's pseudonyms differ from value to value, and from key to key.
  [/redacted_[a-z]{12}/g, "ID"],
  [/(?<![\w./:\\-])(?:file:\/\/)?(?:[A-Za-z]:)?(?:[\\/][^\s\\/:"]+)+[\\/]([^\s\\/:"]+\.[A-Za-z]\w{0,4})\b/g, "$1"],
  [/(?<=\/)\d+(?![\w.-])/g, "N"],
  [/(?<![a-z\d])[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?![a-z\d])/gi, "ID"],
  [/(?<![a-z\d]|\d\.)(?:0x[\da-f]+|[\da-f]{8,})(?![a-z\d]|\.\d)/gi, "ID"],
  [/\b\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:?\d\d)?/g, "N"],
  // Other generated ids: a long tail after a prefix, or letters mixed with digits that are not a number with its unit.
  [/(?<=[a-z][_-])(?=[a-z]*[A-Z\d])[A-Za-z\d]{16,}/g, "ID"],
  [/(?<![a-z\d])(?!\d+[a-z]{0,3}(?![a-z\d]))(?=[a-z]*\d)[a-z\d]{6,}/gi, "ID"],
  [/(?:(?<!\w)[-+])?\d+(?:[.,]\d+)*(?:e[-+]?\d+)?/g, "N"],
  [/\s+/g, " "],
];

function namesSomething(quoted: string, before: string, after: string): boolean {
  if (NAME.test(quoted) && (NAMING.test(before) || (before === "" && after === ""))) return true;
  const isNeedle = BEFORE_NEEDLE.test(before) || (before.endsWith("assert ") && AFTER_NEEDLE.test(after));
  if (LIST_BEFORE.test(before) || LIST_AFTER.test(after)) return isNeedle && NAME.test(quoted);
  return isNeedle && quoted.length <= MAX_NEEDLE && !quoted.includes("\n");
}

/** The sentence inside an API's JSON error body, or inside a validator's list of issues. */
function sentenceOf(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  if (Array.isArray(value)) return typeof value[0] === "object" ? sentenceOf(value[0]) : undefined;
  if (typeof value !== "object" || value === null) return undefined;
  const fields = new Map(Object.entries(value));
  const key = ["message", "error", "errors", "detail", "msg", "reason", "text", "content"].find((k) => fields.get(k));
  const sentence = key && sentenceOf(fields.get(key));
  const path = fields.get("path") ?? fields.get("instancePath");
  return sentence && path ? `${Array.isArray(path) ? `/${path.join("/")}` : path} ${sentence}` : sentence;
}

function withoutJsonBody(message: string): string {
  const start = message.search(/[[{]/);
  if (start < 0 || !/^(?:\w*Error:?|[\w ]*\d{3}[ :-]*)?\s*$/.test(message.slice(0, Math.min(start, 80))))
    return message;
  try {
    return message.slice(0, start) + (sentenceOf(JSON.parse(message.slice(start))) ?? message.slice(start));
  } catch {
    return message;
  }
}

/** The first line, with the next one if the first only introduces it. */
function headline(text: string): string {
  const [first = "", second = ""] = text.split("\n").flatMap((line) => line.trim() || []);
  return /^\d+ validation errors? for /.test(first) ? `${first.replace("errors", "error")}: ${second}` : first;
}

/** A message without the stack that a runner prints after it. */
export const withoutStack = (message: string): string => message.split(STACK_FRAME, 1)[0] ?? "";

/** What stays the same each time that one cause fails: no model output, stack, checkout path, id or number. */
export function normaliseMessage(message: string, { root, output, version = 1 }: NormaliseOptions = {}): string {
  let text = output && output.length >= MIN_OUTPUT ? message.replaceAll(output, GAP) : message;
  text = text.slice(0, MAX_READ).replace(COLOUR, "").replaceAll("\r\n", "\n").trim().replace(PYTHON_TRACEBACK, "");
  const whole = withoutStack(text);
  text = withoutJsonBody(whole);
  if (root && root.length > 1) {
    for (const prefix of [`${pathToFileURL(root).href}/`, `${root}/`, `${root}\\`]) text = text.replaceAll(prefix, "");
  }
  text = headline(
    withoutQuoted(
      text,
      (quoted, ...around) => quoted !== output && quoted !== GAP && namesSomething(quoted, ...around),
    ),
  ).slice(0, MAX_LINE);
  const plain = (line: string): string => STEPS.reduce((rest, step) => rest.replace(...step), line).trim();
  return (version === 1 ? plain(text) : withCheckShown(text, whole, plain)).slice(0, MAX_LENGTH).toWellFormed();
}

/** The part of a signature that comes from the message. It is also the title of the failure's group. */
export function causeText({ errorClass, message, check }: Failure, options: NormaliseOptions = {}): string {
  if (options.version !== 2) return normaliseMessage(message, options);
  // The message of an unmet expectation is its rule, which holds nothing that the model said.
  const written = errorClass === "ExpectationFailed" ? withoutStack(message) : check;
  if (!written) return normaliseMessage(message, options);
  const { text, saysAll } = checkIn(written);
  return saysAll || written === withoutStack(message) ? text : `${text}: ${normaliseMessage(message, options)}`;
}

/** The same for every failure with one cause. `message` is the raw message. */
export function failureSignature(failure: Failure, options?: NormaliseOptions): string {
  return sha256(`${failure.assertion}|${failure.errorClass}|${causeText(failure, options)}`);
}
