/** `signals sessions`: reads pages until it has enough. Ctrl-C ends it with what it has found. */
import type { Client } from "../client/client.js";
import type { FoundSession, SessionFilters, SessionList } from "../schemas/api/search.js";
import { type FileFormat, sessionsFile } from "../search/files.js";
import { count, counted } from "../text/figures.js";
import { connect, type ServerFlags } from "./connection.js";
import { clip, print, printError, printReply, printTable, showProgress } from "./output.js";
import { when } from "./views/words.js";

export interface SessionsFlags extends ServerFlags, SessionFilters {
  limit: number;
  all?: boolean;
  cursor?: string;
  format: "table" | FileFormat;
}

const LARGEST_PAGE = 1000;
/** A CEL search reports this often. */
const REPORT_EVERY = "1s";
const INTERRUPTED = 130;

async function* pagesOf(
  client: Client,
  { limit, cursor: first, ...filters }: SessionFilters & Pick<SessionsFlags, "limit" | "cursor">,
): AsyncGenerator<SessionList> {
  let isStopped = false;
  // A second Ctrl-C does not wait for the page that is under way.
  process.once("SIGINT", () => {
    isStopped = true;
    process.exitCode = INTERRUPTED;
  });
  let [found, cursor] = [0, first];
  do {
    const asked = { ...filters, cursor, limit: Math.min(limit - found, LARGEST_PAGE), within: REPORT_EVERY };
    const page = await client.listSessions(asked).finally(() => showProgress(""));
    yield page;
    [found, cursor] = [found + page.sessions.length, page.nextCursor ?? undefined];
    const read = page.progress ? ` in ${count(page.progress.read)} of ${count(page.progress.total)}` : "";
    showProgress(`Found ${counted(found, "session")}${read}. Ctrl-C stops.`);
  } while (cursor && found < limit && !isStopped);
  showProgress("");
}

function words({ opening, matches: [match] }: FoundSession): string {
  if (!match) return clip(opening, 70);
  const before = match.before.length > 30 ? `…${match.before.slice(-30).replace(/^\p{Surrogate}/u, "")}` : match.before;
  return clip(`${match.source}: ${before}«${match.text}»${match.after}`, 110);
}

function viewSessions({ sessions }: SessionList): void {
  const ids = sessions.map(({ id }) => id);
  // An id that two environments share would not tell `signals session` which is meant.
  const shared = new Set(ids.toSorted().filter((id, index, sorted) => id === sorted[index + 1]));
  const rows = sessions.map((session) => [
    when(session.endedAt),
    shared.has(session.id) ? session.sessionKey : session.id,
    clip(session.userId, 40),
    clip([session.environment, session.release].filter(Boolean).join(" "), 30),
    session.signals.join(", "),
    words(session),
  ]);
  if (rows.length) printTable(rows, { head: ["LAST ACTIVE", "SESSION", "USER", "WHERE", "SIGNALS", "WORDS"] });
  else print("No session was found.");
}

function remarksOn({ notes, progress, nextCursor }: SessionList): string[] {
  const read = progress ? `Read ${count(progress.read)} of ${counted(progress.total, "session")}. ` : "";
  return [
    ...notes,
    progress?.errors && `The condition failed on ${counted(progress.errors, "session")}. ${progress.firstError ?? ""}`,
    nextCursor && `${read}There may be more: add --all, or go on with --cursor ${nextCursor}`,
  ].flatMap((remark) => remark || []);
}

export async function sessions({ url, json, format, all, limit, ...query }: SessionsFlags): Promise<void> {
  const asFile = json || format === "table" ? undefined : format;
  const whole: SessionList = { sessions: [], nextCursor: null, progress: null, notes: [] };
  let isFirst = !query.cursor;
  for await (const page of pagesOf(await connect({ url }), { ...query, limit: all ? Infinity : limit })) {
    const lines = asFile && sessionsFile(page.sessions, asFile, { isFirst });
    if (lines) print(lines.slice(0, -1));
    if (!asFile) whole.sessions.push(...page.sessions);
    const firstError = whole.progress?.firstError ?? page.progress?.firstError ?? null;
    whole.progress = page.progress && { ...page.progress, firstError };
    whole.nextCursor = page.nextCursor;
    whole.notes.push(...page.notes);
    isFirst = false;
  }
  if (!asFile) printReply({ json }, whole, viewSessions);
  if (!json) for (const remark of remarksOn(whole)) printError(remark);
}
