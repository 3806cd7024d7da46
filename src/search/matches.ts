/** Finds where a phrase stands in a session, and gives the words as they were written. */
import type { TextMatch } from "../schemas/api/search.js";
import type { Session } from "../schemas/session.js";
import type { Occurrence } from "../schemas/verdict.js";
import { fold, passagesOf } from "../sessions/passages.js";

const MOST_MATCHES = 3;
const CONTEXT_CHARS = 80;

/** The least index from `low` to `high` at which `holds`, which is false up to there and true from there on. */
function firstIndex(low: number, high: number, holds: (index: number) => boolean): number {
  let [from, to] = [low, high];
  while (from < to) {
    const middle = (from + to) >> 1;
    if (holds(middle)) to = middle;
    else from = middle + 1;
  }
  return from;
}

/** Folding changes lengths, so the place is found by narrowing the written text for as long as it holds the phrase. */
function placeOf(text: string, phrase: string): { start: number; end: number } {
  const holds = (start: number, end: number): boolean => fold(text.slice(start, end)).includes(phrase);
  const end = firstIndex(0, text.length, (index) => holds(0, index));
  const start = firstIndex(0, end, (index) => !holds(index, end)) - 1;
  const marks = /^\p{M}*/u.exec(text.slice(end))?.[0] ?? "";
  return { start, end: end + marks.length };
}

const oneLine = (text: string): string => text.replace(/\s+/g, " ").replace(/\p{Surrogate}/gu, "");

function excerpt(text: string, phrase: string): Pick<TextMatch, "before" | "text" | "after"> {
  const { start, end } = placeOf(text, phrase);
  const [from, to] = [Math.max(0, start - CONTEXT_CHARS), end + CONTEXT_CHARS];
  return {
    before: (from > 0 ? "…" : "") + oneLine(text.slice(from, start)),
    text: oneLine(text.slice(start, end)),
    after: oneLine(text.slice(end, to)) + (to < text.length ? "…" : ""),
  };
}

/** The first few places that hold one of the folded phrases. */
export function phraseMatches(session: Session, phrases: string[]): TextMatch[] {
  const matches: TextMatch[] = [];
  for (const { step, source, text } of passagesOf(session)) {
    const folded = fold(text);
    const phrase = phrases.find((one) => folded.includes(one));
    if (phrase !== undefined) matches.push({ source, seq: step.seq, ...excerpt(text, phrase) });
    if (matches.length === MOST_MATCHES) break;
  }
  return matches;
}

/** The steps that a rule picked. A plain condition points at none. */
export function stepMatches(occurrences: Occurrence[]): TextMatch[] {
  const steps = occurrences.filter(({ seq }) => seq !== null).slice(0, MOST_MATCHES);
  return steps.map(({ seq, summary }) => ({ source: "where", seq, before: "", text: summary, after: "" }));
}
