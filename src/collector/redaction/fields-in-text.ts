import type { Edit, Rule } from "./edits.js";
import { type FieldKind, type FieldNames, SCHEMA_TYPES } from "./fields.js";

/** Gives the replacement for one value of a field, or undefined to leave it. */
export type ReplaceValue = (kind: FieldKind, value: string) => string | undefined;

const QUOTE = /\\{0,15}["']/y;
const NUMBER = /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?(?![\w.-])/y;
const BEFORE_COLON = /\s{0,8}:/y;
const PHONE_OR_ID = /[A-Za-z]{0,3}[(+]{0,2}\d(?:[ ().-]{0,2}\d){5,19}[A-Za-z]{0,2}\b/y;
const BARE_VALUE: Record<FieldKind, RegExp> = {
  own: /[^\s,;&"'\\<>(){}[\]]+(?: [^\s,;&"'\\<>(){}[\]=:]+(?![^\s,;&"'\\<>(){}[\]])){0,8}/y,
  secret: /[^\s,;&"'\\<>(){}[\]]*[^\s,;&"'\\<>(){}[\].]/y,
  id: PHONE_OR_ID,
  phone: PHONE_OR_ID,
};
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
function editLiteral(text: string, from: number, keyQuote: string, edit: (edit: Edit, quote: string) => void): number {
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
  return at;
}

/** Finds named values in JSON, Python literals, query strings, headers and plain sentences. */
export function fieldsInText(names: FieldNames, replace: ReplaceValue): Rule {
  const label = new RegExp(`(${names.source})(\\\\{0,15}["']|)( ?[:=#]\\s{0,8}| is:? | )`, "gi");
  return (text, edits) => {
    label.lastIndex = 0;
    for (let match = label.exec(text); match; match = label.exec(text)) {
      const [, name = "", keyQuote = "", separator = ""] = match;
      const kind = names.kindOf(
        text.slice(Math.max(0, match.index - 1), match.index).replace(/["'\s{,;&?(]/, "") + name,
      );
      const from = label.lastIndex;
      const isAssigned = /[:=]/.test(separator);
      if (!kind || (keyQuote && !isAssigned)) continue;
      // `"first name": …` is not the field `name`, though `my name: …` in a sentence is.
      if (kind === "own" && keyQuote && text[match.index - 1] === " ") continue;
      const add = ({ start, end, text: value }: Edit, quote: string): void => {
        const replacement = replace(kind, value);
        if (replacement === undefined) return;
        const needsQuotes = !/^[1-9]\d*$/.test(replacement) && replacement !== value;
        edits.push({ start, end, text: needsQuotes ? quote + replacement + quote : replacement });
      };
      const opensString = matchAt(QUOTE, text, from) && !/["'\\\s,:}\]]/.test(text[QUOTE.lastIndex] ?? " ");
      if (keyQuote || (isAssigned && opensString)) {
        if (text[from] === "{" && (kind !== "own" || matchAt(SCHEMA, text, from))) continue;
        label.lastIndex = editLiteral(text, from, keyQuote, add);
        continue;
      }
      const value = separator.includes("\n") ? undefined : matchAt(BARE_VALUE[kind], text, from);
      if (!value) continue;
      if (kind === "own" && !isAssigned) continue;
      // In a sentence, "the password is wrong" names no password.
      if (kind === "secret" && !separator.includes("=") && !(separator !== " " && /[\d_@#$%]/.test(value))) {
        label.lastIndex = from + value.length - Math.min(value.length, 40);
        continue;
      }
      add({ start: from, end: from + value.length, text: value }, "");
      label.lastIndex = from + value.length;
    }
  };
}
