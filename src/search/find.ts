/**
 * One page of a search. The warehouse lists the sessions that pass the filters, newest first. A phrase is then looked
 * up in each session itself, which gives the matching words and drops what only an old row of the index held. A CEL
 * condition is run on each in turn, until the page is full or its time is up. The cursor says how far it has read.
 */
import { z } from "zod";
import { compileRule } from "../detectors/rule/rule.js";
import { runDetector } from "../detectors/threads/run.js";
import type { Pipeline } from "../ingest/pipeline.js";
import type { SessionList, TextMatch } from "../schemas/api/search.js";
import { InputError } from "../schemas/errors.js";
import { SignalDefinition } from "../schemas/signal.js";
import { loadSessions } from "../sessions/stored-sessions.js";
import { countFacts, type FactFilters, findFacts, type SessionPlace } from "../warehouse/search.js";
import { phraseMatches, stepMatches } from "./matches.js";
import { notesOf } from "./notes.js";
import { listedSessions } from "./rows.js";

/** How many sessions are in memory at once. The clock is looked at after each such batch. */
const BATCH = 50;
/** A CEL search may need far more sessions than it finds, and each query of the warehouse reads all the facts. */
const CANDIDATES = 5000;

const Cursor = z.object({ endedMs: z.int(), sessionKey: z.guid(), read: z.int(), total: z.int(), errors: z.int() });
type Cursor = z.infer<typeof Cursor>;

function readCursor(text: string): Cursor {
  try {
    return Cursor.parse(JSON.parse(Buffer.from(text, "base64url").toString()));
  } catch {
    throw new InputError("cursor: pass the nextCursor of an earlier page as it is.");
  }
}

function definitionOf(where: string): SignalDefinition {
  try {
    compileRule(where);
  } catch (error) {
    throw error instanceof InputError ? new InputError(`where: ${error.message}`) : error;
  }
  return SignalDefinition.parse({ id: "search", name: "Search", definition: "A search.", detector: { rule: where } });
}

export interface SearchOptions {
  filters: FactFilters;
  where: string | undefined;
  limit: number;
  cursor: string | undefined;
  withinMs: number;
  signal: AbortSignal;
}

/** A session that is not found has no `matches`. */
interface Examined extends SessionPlace {
  matches?: TextMatch[];
  error?: string;
}

async function examine(
  pipeline: Pipeline,
  places: SessionPlace[],
  { phrases, rule, signal }: { phrases: string[] | undefined; rule: SignalDefinition | undefined; signal: AbortSignal },
): Promise<Examined[]> {
  if (!phrases && !rule) return places.map((place) => ({ ...place, matches: [] }));
  const keys = places.map(({ sessionKey }) => sessionKey);
  const saying = [...(await loadSessions(pipeline, keys))]
    .map(([key, session]) => ({ key, session, matches: phrases ? phraseMatches(session, phrases) : [] }))
    .filter(({ matches }) => !phrases || matches.length);
  const sessions = saying.map(({ session }) => session);
  const outcomes = rule ? await runDetector(rule, sessions, { signal }) : [];
  const results = new Map(
    saying.map(({ key, matches }, index): [string, Partial<Examined>] => {
      const { status = "match", reason, occurrences = [] } = outcomes[index] ?? {};
      if (status === "match") return [key, { matches: matches.length ? matches : stepMatches(occurrences) }];
      return [key, status === "error" ? { error: reason } : {}];
    }),
  );
  return places.map((place) => ({ ...place, ...results.get(place.sessionKey) }));
}

export async function findSessions(pipeline: Pipeline, options: SearchOptions): Promise<SessionList> {
  const { where, limit, withinMs, signal } = options;
  const deadlineMs = performance.now() + withinMs;
  const rule = where ? definitionOf(where) : undefined;
  const filters = rule ? { ...options.filters, hasText: true } : options.filters;
  const start = options.cursor ? readCursor(options.cursor) : undefined;
  const total = start?.total ?? (rule ? await countFacts(pipeline.warehouse, filters) : 0);

  const found = new Map<string, TextMatch[]>();
  let [last, read, errors]: [SessionPlace | undefined, number, number] = [start, start?.read ?? 0, start?.errors ?? 0];
  let firstError: string | null = null;
  let waiting: SessionPlace[] = [];
  let isLastOfAll = false;
  do {
    signal.throwIfAborted();
    if (!waiting.length) {
      // One more than is needed tells whether there is a next page.
      const wanted = rule ? CANDIDATES : limit - found.size;
      const places = await findFacts(pipeline.warehouse, filters, { after: last, limit: wanted + 1 });
      [waiting, isLastOfAll] = [places.slice(0, wanted), places.length <= wanted];
    }
    for (const examined of await examine(pipeline, waiting.slice(0, BATCH), {
      phrases: filters.phrases,
      rule,
      signal,
    })) {
      if (found.size === limit) break;
      last = waiting.shift();
      read++;
      if (examined.matches) found.set(examined.sessionKey, examined.matches);
      if (examined.error !== undefined) [errors, firstError] = [errors + 1, firstError ?? examined.error];
    }
  } while (found.size < limit && (waiting.length || !isLastOfAll) && (!rule || performance.now() < deadlineMs));

  const isDone = isLastOfAll && !waiting.length;
  const next = !isDone && last && { ...last, read, total, errors };
  return {
    sessions: await listedSessions(pipeline, found),
    nextCursor: next ? Buffer.from(JSON.stringify(next)).toString("base64url") : null,
    // Sessions arrive and expire while a search goes on.
    progress: rule ? { read, total: isDone ? read : Math.max(read, total), errors, firstError } : null,
    notes: start ? [] : await notesOf(pipeline, filters, { isEmpty: isDone && !found.size }),
  };
}
