/** Stands for a removed value. */
export const GAP = "…";

const QUOTES = /\\.|["'`“”]/gs;
const WORD = /[\p{L}\p{N}]/u;
/** What comes before an opening quote, with Python's string prefixes. */
const BEFORE_OPENING = /(?:^|[\s([{=:,<.])[bru]?$/;

interface Span {
  start: number;
  end: number;
  mark: string;
}

/**
 * Model output is often put between quotes with no escaping, so it may hold apostrophes and quotes of its own. A mark
 * inside a word is text, a mark before a word opens a nested quote, and a closing mark with no partner shows that the
 * span before it ended too early.
 */
function quotedSpans(text: string): Span[] {
  const spans: Span[] = [];
  let open: Span | undefined;
  let depth = 0;
  for (const { 0: found, index } of text.matchAll(QUOTES)) {
    if (found.length > 1) continue;
    const mark = found === "”" ? "“" : found;
    const before = text.slice(Math.max(0, index - 3), index);
    const isBeforeWord = WORD.test(text[index + 1] ?? "");
    if (open) {
      if (mark !== open.mark) continue;
      if (isBeforeWord && /[\s(]$/.test(before)) depth++;
      else if (!isBeforeWord) {
        open.end = index + 1;
        if (--depth === 0) open = undefined;
      }
    } else if (BEFORE_OPENING.test(before) && (isBeforeWord || !before.endsWith("."))) {
      open = { start: index, end: text.length, mark };
      depth = 1;
      spans.push(open);
    } else if (!isBeforeWord) {
      const early = spans.findLast((span) => span.mark === mark);
      if (!early || text.slice(early.end, index).includes("\n")) continue;
      early.end = index + 1;
      spans.length = spans.lastIndexOf(early) + 1;
    }
  }
  return spans;
}

/** Replaces each quoted text with a gap, unless `keep` says that it names something. */
export function withoutQuoted(text: string, keep: (quoted: string, before: string, after: string) => boolean): string {
  let result = "";
  let position = 0;
  for (const { start, end } of quotedSpans(text)) {
    result += text.slice(position, start);
    const quoted = text.slice(start + 1, end - 1);
    result += `"${keep(quoted, result.slice(-60), text.slice(end, end + 30)) ? quoted : GAP}"`;
    position = end;
  }
  return result + text.slice(position);
}
