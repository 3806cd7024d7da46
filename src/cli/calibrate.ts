import { createInterface } from "node:readline";
import { ApiError, type Client } from "../client/client.js";
import type { Review } from "../schemas/api/calibration.js";
import type { RouteInput } from "../schemas/api/index.js";
import type { Session } from "../schemas/session.js";
import { connect, type ServerFlags } from "./connection.js";
import { type SelectionFlags, selectionOf } from "./flags.js";
import { print, printReply } from "./output.js";
import { viewAlignment, viewVerdict } from "./views/alignment.js";
import { viewSession } from "./views/session.js";

export interface CalibrateFlags extends ServerFlags, SelectionFlags {
  limit?: number;
  by?: string;
  report?: boolean;
}

const DRAW_WORDS: Record<Review["draw"], string> = {
  random: "drawn at random",
  disputed: "disputed",
  near_miss: "a near miss",
  chosen: "chosen",
};

const ANSWER = /^(y|yes|n|no|s|skip|f|full|q|quit)(?:[\s,:]+(.*))?$/i;

/** The first letter of the person's answer, and the note after it. The end of the input is "q". */
async function askAbout(session: Session, lines: AsyncIterator<string>): Promise<{ key: string; note: string }> {
  for (;;) {
    process.stdout.write("[y]es, [n]o, [s]kip, [f]ull text or [q]uit; a note may follow: ");
    const line = await lines.next();
    if (line.done || !process.stdin.isTTY) print();
    const [, word, note = ""] = ANSWER.exec(line.done ? "q" : line.value.trim()) ?? [];
    const key = word?.[0]?.toLowerCase();
    if (key === "f") viewSession(session, Infinity);
    else if (key) return { key, note };
  }
}

function unlessGone(error: unknown): undefined {
  if (!(error instanceof ApiError && error.status === 404)) throw error;
}

/** A slip of one key must not page anyone, so a match that would regress the signal is asked about again. */
async function save(client: Client, answer: RouteInput<"labelSession">, lines: AsyncIterator<string>): Promise<void> {
  try {
    viewVerdict(await client.labelSession({ ...answer, mayRegress: false }));
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
    print({ text: error.message, style: "yellow" });
    process.stdout.write('Type "regress" to save it, or press Enter to skip the session: ');
    const line = await lines.next();
    if (line.done || !process.stdin.isTTY) print();
    if (!line.done && /^\s*regress\s*$/i.test(line.value)) viewVerdict(await client.labelSession(answer));
  }
}

/** Each answer is saved at once, and the next run goes on with the same draw. */
async function walk(client: Client, id: string, reviews: Review[]): Promise<void> {
  const { definition } = await client.getSignal({ id, since: "1h" });
  const terminal = createInterface({ input: process.stdin });
  const lines = terminal[Symbol.asyncIterator]();
  try {
    for (const [index, { sessionKey, draw }] of reviews.entries()) {
      const session = await client.getSession({ id: sessionKey }).catch(unlessGone);
      if (!session) continue;
      print({ text: `── ${index + 1} of ${reviews.length}, ${DRAW_WORDS[draw]} ──`, style: "bold" });
      viewSession(session);
      print("\n", { text: "Does this session show it? ", style: "bold" }, definition);
      const { key, note } = await askAbout(session, lines);
      if (key === "q") return;
      if (key !== "s")
        await save(client, { id, session: sessionKey, match: key === "y", note: note || undefined }, lines);
      print();
    }
  } finally {
    terminal.close();
  }
}

export async function calibrate(id: string, flags: CalibrateFlags): Promise<void> {
  const { limit, by } = flags;
  const selection = selectionOf(flags);
  const client = await connect(flags);
  // A mistake in the flags shows now, and not after the last label.
  let alignment = await client.getAlignment({ id, ...selection, by });
  if (!flags.report && !flags.json) {
    const { reviews } = await client.drawReviews({ id, ...selection, limit });
    if (reviews.length) await walk(client, id, reviews);
    else if (alignment.rate) print("Every evaluated session in this window has a label.\n");
    else print(`This version has evaluated no session in this window. Run \`signals backfill ${id}\` first.\n`);
    alignment = await client.getAlignment({ id, ...selection, by });
  }
  printReply(flags, alignment, viewAlignment);
}
