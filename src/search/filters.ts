/** Turns what a person typed into filters on what is stored. */
import type { Redactor } from "../collector/redaction/redactor.js";
import type { SessionFilters } from "../schemas/api/search.js";
import { InputError } from "../schemas/errors.js";
import type { Selection } from "../schemas/selection.js";
import type { VerdictStatus } from "../schemas/verdict.js";
import { fold } from "../sessions/passages.js";
import { detectorOf, getSignal } from "../signal-store/signals/signals.js";
import type { Db } from "../signal-store/store.js";
import type { FactFilters } from "../warehouse/search.js";
import { parseScoreFilter } from "./score-filter.js";

/** What was typed is tried too: it may be a pseudonym from a screen, or older than the setting that would hide it. */
const spellings = (...all: string[]): string[] => [...new Set(all)];

/** A tool's data is shown as JSON, and indexed without JSON's quotes and brackets. */
function withoutJsonMarks(text: string): string {
  if (!/"\s*:/.test(text)) return text;
  return text.replace(/"\s*([:,])\s*|,\s*(?=")/g, (_, mark = ",") => `${mark} `).replace(/[[{]\s*|\s*[\]}]|"/g, "");
}

function phrasesOf(text: string, redactor: Redactor): string[] {
  // A redaction pattern may know an order number or an IBAN only in one letter case.
  const written = [text, ...[text, text.toUpperCase(), text.toLowerCase()].map((one) => redactor.text(one))];
  const phrases = spellings(...[...written, ...written.map(withoutJsonMarks)].map((one) => fold(one).trim()));
  if (phrases.includes("")) throw new InputError("text: the phrase has no visible character.");
  return phrases;
}

async function verdictFilter(db: Db, id: string, status: VerdictStatus): Promise<FactFilters["verdict"]> {
  const signal = await getSignal(db, id);
  const metric = signal.definition.detector?.metric;
  if (!metric || status !== "match") return { detector: detectorOf(signal), status };
  throw new InputError(`signal: "${id}" is a metric, and matches no session. Search with CEL: ${metric} > LIMIT`);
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
    verdict: signal ? await verdictFilter(db, signal, verdict ?? "match") : undefined,
  };
}
