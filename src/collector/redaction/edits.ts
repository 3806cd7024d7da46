import type { Pseudonyms } from "./pseudonyms.js";

/** An edit that changes nothing still keeps other rules away from its range. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** Adds an edit for each value of one kind. It must take time linear in the text. */
export type Rule = (text: string, edits: Edit[], pseudonyms: Pseudonyms) => void;

/** `replace` returns undefined when the match turns out to be something else. */
export function patternRule(
  pattern: RegExp,
  replace: (value: string, pseudonyms: Pseudonyms, match: RegExpExecArray) => string | undefined,
): Rule {
  return (text, edits, pseudonyms) => {
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const replacement = replace(match[0], pseudonyms, match);
      if (replacement === undefined) pattern.lastIndex = match.index + 1;
      else edits.push({ start: match.index, end: pattern.lastIndex, text: replacement });
    }
  };
}

/** Runs the rules only on text that holds the hint, which is much cheaper to look for than their patterns. */
export function whenHinted(hint: RegExp, rules: Rule[]): Rule {
  return (text, edits, pseudonyms) => {
    if (hint.test(text)) for (const rule of rules) rule(text, edits, pseudonyms);
  };
}

/** Of edits that overlap, the one that starts first wins, then the longer, then the one found first. */
export function applyEdits(text: string, edits: Edit[]): string {
  let result = "";
  let position = 0;
  for (const edit of edits.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (edit.start < position) continue;
    result += text.slice(position, edit.start) + edit.text;
    position = edit.end;
  }
  return result + text.slice(position);
}
