/** A list of sessions as the lines of a file. */
import { stringify } from "csv-stringify/sync";
import type { FoundSession } from "../schemas/api/search.js";

const COLUMNS = [
  "id",
  "sessionKey",
  "userId",
  "startedAt",
  "endedAt",
  "environment",
  "service",
  "release",
  "models",
  "tools",
  "traces",
  "costUsd",
  "scores",
  "signals",
  "opening",
  "matches",
] satisfies (keyof FoundSession)[];

/** A spreadsheet would round a long number, and drop the zeros in front of one. */
const asText = (id: string): string => (/^(?:0\d+|\d{16,}|\d+e\d+)$/i.test(id) ? `'${id}` : id);

function csvRecord(session: FoundSession): Record<string, string | number> {
  const { id, userId, models, tools, scores, signals, opening, matches } = session;
  return {
    ...session,
    id: asText(id),
    userId: asText(userId),
    models: models.join(", "),
    tools: tools.join(", "),
    scores: Object.entries(scores)
      .map(([name, value]) => `${name}=${value}`)
      .join(", "),
    signals: signals.join(", "),
    // A formula behind a space would escape the apostrophe.
    opening: opening.trim(),
    matches: matches.map(({ source, before, text, after }) => `${source}: ${before}${text}${after}`).join("\n"),
  };
}

export type FileFormat = "csv" | "jsonl";

/** Text that a spreadsheet would run as a formula gets an apostrophe in front. Only a first page has a CSV's header. */
export function sessionsFile(sessions: FoundSession[], format: FileFormat, { isFirst }: { isFirst: boolean }): string {
  if (format === "jsonl") return sessions.map((session) => `${JSON.stringify(session)}\n`).join("");
  // Where the list separator is a semicolon, a spreadsheet splits a cell that holds one unless it is quoted.
  return stringify(sessions.map(csvRecord), {
    columns: COLUMNS,
    header: isFirst,
    escape_formulas: true,
    quoted_match: /[;\t\r]/,
  });
}
