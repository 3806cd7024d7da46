import * as desk from "../regression/queue/desk.js";
import { dayOf } from "../regression/queue/gate.js";
import { day, optional } from "../regression/queue/shape.js";
import { dispositionKind } from "../regression/queue/stored.js";
import { shortId } from "../regression/queue/wording.js";
import { InputError } from "../schemas/errors.js";
import type { Review } from "../schemas/queue.js";
import { counted } from "../text/figures.js";
import { currentUser } from "./connection.js";
import { clip, print, printReply } from "./output.js";
import type { QueueFlags } from "./queue-gate.js";

interface ReviewFlags extends QueueFlags {
  reason?: string;
  reviewer?: string;
}

const MAX_ANSWERS_SHOWN = 20;

async function reviewerOf(flags: ReviewFlags): Promise<string> {
  const reviewer = flags.reviewer?.trim() || (await currentUser());
  if (!reviewer) throw new InputError("Say who decides with --reviewer, or set git's user.name.");
  return reviewer;
}

async function reviewOf(flags: ReviewFlags): Promise<Review> {
  const reason = flags.reason?.trim();
  if (!reason) throw new InputError('A reason is required: say why with --reason "...".');
  return { reason, reviewer: await reviewerOf(flags), date: dayOf(Date.now()) };
}

export async function dispose(
  signature: string,
  kind: string,
  flags: ReviewFlags & { until?: string; case?: string[] },
): Promise<void> {
  const disposition = dispositionKind(kind, `"${kind}" is not a disposition`);
  const until = optional(day)(flags.until, "--until");
  const decision = { signature, disposition, until, cases: flags.case, ...(await reviewOf(flags)) };
  const { entry, accepted, notes } = await desk.dispose(flags, decision);
  printReply(flags, entry, () => {
    print(
      `Recorded ${disposition} for ${counted(entry.caseIds.length, "case")} of ${shortId(entry.signature)} in ${flags.dispositions}.`,
    );
    for (const { name, said } of accepted.slice(0, MAX_ANSWERS_SHOWN)) {
      print(
        { text: `  ${clip(name, 40)}: `, style: "dim" },
        clip(typeof said === "string" ? said : JSON.stringify(said ?? ""), 160),
      );
    }
    if (accepted.length > MAX_ANSWERS_SHOWN) print(`  and ${accepted.length - MAX_ANSWERS_SHOWN} more`);
    for (const note of notes) print(note);
  });
}

export async function quarantine(
  cases: string[],
  flags: ReviewFlags & { flaky?: boolean; remove?: boolean },
): Promise<void> {
  const { flaky = false, remove } = flags;
  if (cases.length === 0 && (remove || !flaky))
    throw new InputError(`Name the cases${remove ? "" : ", or give --flaky"}.`);
  if (remove) {
    const removed = await desk.release(flags, cases);
    return printReply(flags, { removed }, () =>
      print(`Took ${counted(removed.length, "case")} out of ${flags.quarantine}.`),
    );
  }
  const { added, fell } = await desk.quarantine(flags, { cases, flaky, ...(await reviewOf(flags)) });
  printReply(flags, { added, skipped: fell.map(({ id }) => id) }, () => {
    for (const { id, name, passes, runs, previous } of fell) {
      const fall = `its passes fell from ${previous?.passes}/${previous?.runs} to ${passes}/${runs}`;
      print(
        { text: "Skipped ", style: "yellow" },
        `${shortId(id)} (${clip(name, 60)}): ${fall}, so it may be a regression.`,
      );
    }
    print(`Added ${counted(added.length, "case")} to ${flags.quarantine}.`);
  });
}

export async function review(flags: ReviewFlags & { port: number }): Promise<void> {
  const { serveReview } = await import("../server/queue-review.js");
  const reviewer = await reviewerOf(flags);
  const { url, close } = await serveReview({ files: flags, reviewer, port: flags.port });
  printReply(flags, { url }, () => {
    print("Review the queue at ", { text: url, style: "bold" });
    print(
      `Decisions go to ${flags.dispositions} and ${flags.quarantine}, in the name of ${reviewer}. Ctrl-C ends this.`,
    );
  });
  for (const name of ["SIGINT", "SIGTERM"] as const) process.once(name, close);
}
