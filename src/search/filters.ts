/** Turns what a person typed into filters on what is stored. */
import type { Redactor } from "../collector/redaction/redactor.js";
import type { SessionFilters } from "../schemas/api/search.js";
import { InputError } from "../schemas/errors.js";
import type { Selection } from "../schemas/selection.js";
import { fold } from "../sessions/passages.js";
import { detectorOf, getSignal } from "../signal-store/signals/signals.js";
import type { Db } from "../signal-store/store.js";
import type { FactFilters } from "../warehouse/search.js";
import { parseScoreFilter } from "./score-filter.js";

/** What was typed is tried too: it may be a pseudonym from a screen, or older than the setting that would hide it. */
const spellings = (...all: string[]): string[] => [...new Set(all)];

function phrasesOf(text: string, redactor: Redactor): string[] {
  const phrases = spellings(...[text, redactor.text(text)].map((one) => fold(one).trim()));
  if (phrases.includes("")) throw new InputError("text: the phrase has no visible character.");
  return phrases;
}

export async function factFiltersOf(
  { db, redactor }: { db: Db; redactor: Redactor },
  { user, id, text, release, model, tool, score, signal, verdict }: SessionFilters,
  selection: Selection,
): Promise<FactFilters> {
  if (verdict && !signal) throw new InputError("verdict: name the signal whose verdict is meant.");
  return {
    selection,
    userIds: user ? spellings(user, redactor.userId(user), redactor.text(user)) : undefined,
    ids: id ? spellings(id, redactor.text(id)) : undefined,
    phrases: text ? phrasesOf(text, redactor) : undefined,
    release,
    model,
    tool,
    score: score ? parseScoreFilter(score) : undefined,
    verdict: signal ? { detector: detectorOf(await getSignal(db, signal)), status: verdict ?? "match" } : undefined,
  };
}
