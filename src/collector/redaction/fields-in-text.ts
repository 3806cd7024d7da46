import type { Edit, Rule } from "./edits.js";
import { type FieldKind, type FieldNames, SCHEMA_TYPES } from "./fields.js";

/** Gives the replacement for one value of a field, or undefined to leave it. */
export type ReplaceValue = (kind: FieldKind, value: string) => string | undefined;

/** Takes one string or number. `quote` is what to put around a number that turns into text. */
type EditPart = (part: Edit, quote: string) => void;

const LONGEST_LABEL = 40;
const QUOTE = /\\{0,15}["']/y;
const NUMBER = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?(?![\w.-])/y;
const BEFORE_COLON = /\s{0,8}:/y;
const PHONE_OR_ID = /[A-Za-z]{0,3}[(+]{0,2}\d(?:[ ().-]{0,2}\d){5,19}[A-Za-z]{0,2}\b/y;
const BARE_VALUE: Record<FieldKind, RegExp> = {
  own: /[^\s,;&"'\\<>(){}[\]]+(?: [^\s,;&"'\\<>(){}[\]=:]+(?![^\s,;&"'\\<>(){}[\]])){0,8}/y,
  secret: /[^\s,;&"'\\<>(){}[\]]*[^\s,;&"'\\<>(){}[\].]/y,
  id: PHONE_OR_ID,
  phone: PHONE_OR_ID,
  ip: /\d{1,3}(?:\.\d{1,3}){3}\b/y,
};
/** The one secret that people write after its name with only a space between. */
const CARD_CODE = /^(?:cv[vc]|security.code) \d{3,4}$/i;
/** A tool's definition names the same fields as its calls, but holds nobody's data. */
const SCHEMA = new RegExp(`\\{[^{}]{0,1000}?["']type\\\\*["']: ?\\\\*["'](?:${SCHEMA_TYPES.join("|")})\\b`, "y");

function matchAt(pattern: RegExp, text: string, position: number): string | undefined {
  pattern.lastIndex = position;
  return pattern.exec(text)?.[0];
}

/** JSON inside a JSON string has `\"` for a quote, and `\\\"` for a quote within that. Cut-off text ends the value. */
function closingQuote(text: string, from: number, quote: string): number {
  const mark = quote.slice(-1);
  for (let at = text.indexOf(mark, from); at >= 0; at = text.indexOf(mark, at + 1)) {
    let backslashes = 0;
    while (at - backslashes > from && text[at - backslashes - 1] === "\\") backslashes++;
    if (backslashes < quote.length - 1) return at - backslashes;
    if (backslashes % (2 * quote.length) === quote.length - 1) return at - (quote.length - 1);
  }
  return text.length;
}

/** Replaces each string and number of the JSON or Python value at `from`, and returns where that value ends. */
function editLiteral(text: string, from: number, keyQuote: string, edit: EditPart): number {
  let depth = 0;
  let at = from;
  do {
    const quote = matchAt(QUOTE, text, at);
    const number = quote || /\w/.test(text[at - 1] ?? "") ? undefined : matchAt(NUMBER, text, at);
    if (quote) {
      const start = at + quote.length;
      const end = closingQuote(text, start, quote);
      at = end + quote.length;
      const isKey = depth > 0 && matchAt(BEFORE_COLON, text, at);
      if (!isKey) edit({ start, end, text: text.slice(start, end) }, "");
    } else if (number) {
      edit({ start: at, end: at + number.length, text: number }, keyQuote);
      at += number.length;
    } else {
      const character = text[at++] ?? "";
      if ("{[".includes(character)) depth++;
      else if ("}]".includes(character)) depth--;
    }
  } while (depth > 0 && at < text.length);
  return Math.min(at, text.length);
}

interface Label {
  name: string;
  kind: FieldKind;
  /** The quote that closes the name, with its backslashes. Empty outside JSON and Python literals. */
  keyQuote: string;
  separator: string;
  /** Where the value starts. */
  from: number;
}

/** Hands each part of a label's value to `edit`, and returns where to look for the next label. */
function editValue(text: string, { name, kind, keyQuote, separator, from }: Label, edit: EditPart): number {
  const isAssigned = /[:=]/.test(separator);
  if (!isAssigned && (keyQuote || kind === "own")) return from;
  const opensString = matchAt(QUOTE, text, from) && !/["'\\\s,:}\]]/.test(text[QUOTE.lastIndex] ?? " ");
  if (keyQuote || (isAssigned && opensString)) {
    const isSpared = text[from] === "{" && (kind !== "own" || matchAt(SCHEMA, text, from));
    return isSpared ? from : editLiteral(text, from, keyQuote, edit);
  }
  const value = separator.includes("\n") ? undefined : matchAt(BARE_VALUE[kind], text, from);
  if (!value) return from;
  // In a sentence, "the password is wrong" names no password.
  const isWord = kind === "secret" && !separator.includes("=") && (separator === " " || !/[\d_@#$%]/.test(value));
  if (isWord && !CARD_CODE.test(`${name} ${value}`)) return from + Math.max(0, value.length - LONGEST_LABEL);
  edit({ start: from, end: from + value.length, text: value }, "");
  return from + value.length;
}

/** Finds named values in JSON, Python literals, query strings, headers and plain sentences. */
export function fieldsInText(names: FieldNames, replace: ReplaceValue): Rule {
  // It starts from the separator and looks back, which is several times faster than trying each name at each letter.
  const label = new RegExp(
    `([:=#]| (?:is:? |(?=[a-z]{0,3}[\\d(+])))(?<=(.|^)(${names.source})(\\\\{0,15}["']|) ?\\1)\\s{0,8}`,
    "gis",
  );
  return (text, edits) => {
    const isJson = /^[\s[{]{0,99}"/.test(text);
    let stringEnd = 0;
    label.lastIndex = 0;
    for (let match = label.exec(text); match; match = label.exec(text)) {
      const [separator, , before = "", name = "", keyQuote = ""] = match;
      // One character tells `tool_name` and `"first name"` from the field `name`.
      const kind = names.kindOf(/[\w-]/.test(before) || (keyQuote && before === " ") ? before + name : name);
      if (!kind) continue;
      const from = label.lastIndex;
      // A value that was cut off inside a JSON string ends with that string.
      const isInString = isJson && keyQuote !== '"';
      if (isInString && stringEnd < from) stringEnd = closingQuote(text, from, '"');
      const within = isInString ? text.slice(0, stringEnd) : text;
      label.lastIndex = editValue(within, { name, kind, keyQuote, separator, from }, (part, quote) => {
        const replacement = replace(kind, part.text);
        if (replacement === undefined) return;
        const isNumber = replacement === part.text || /^[1-9]\d*$/.test(replacement);
        edits.push({ ...part, text: isNumber ? replacement : quote + replacement + quote });
      });
    }
  };
}
