import { dayOf } from "../regression/queue/gate.js";
import { dispositionOf, quarantineChange, withDisposition, withoutQuarantined } from "../regression/queue/review.js";
import { day, optional } from "../regression/queue/shape.js";
import {
  dispositionKind,
  readDispositions,
  readQuarantine,
  readQueue,
  writeDispositions,
  writeQuarantine,
} from "../regression/queue/stored.js";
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

async function reviewOf(flags: ReviewFlags): Promise<Review> {
  const reason = flags.reason?.trim();
  if (!reason) throw new InputError('A reason is required: say why with --reason "...".');
  const reviewer = flags.reviewer?.trim() || (await currentUser());
  if (!reviewer) throw new InputError("Say who decides with --reviewer, or set git's user.name.");
  return { reason, reviewer, date: dayOf(Date.now()) };
}

export async function dispose(
  signature: string,
  kind: string,
  flags: ReviewFlags & { until?: string; case?: string[] },
): Promise<void> {
  const disposition = dispositionKind(kind, `"${kind}" is not a disposition`);
  const until = optional(day)(flags.until, "--until");
  const review = await reviewOf(flags);
  const queue = readQueue(flags.queue);
  const entry = dispositionOf(queue, { signature, disposition, until, cases: flags.case, ...review });
  const dispositions = withDisposition(readDispositions(flags.dispositions), entry);
  const datasets =
    disposition === "acceptable-variation"
      ? (await import("../regression/queue/accept.js")).acceptVariation(queue, entry.caseIds)
      : [];
  writeDispositions(flags.dispositions, dispositions);
  printReply(flags, entry, () => {
    print(
      `Recorded ${disposition} for ${counted(entry.caseIds.length, "case")} of ${shortId(entry.signature)} in ${flags.dispositions}.`,
    );
    for (const file of datasets) print(`Updated the expected values in ${file}.`);
    if (disposition === "real-regression")
      print(until ? `It may fail through ${until}.` : "The gate blocks until it is fixed.");
  });
}

export async function quarantine(
  cases: string[],
  flags: ReviewFlags & { flaky?: boolean; remove?: boolean },
): Promise<void> {
  const { flaky = false, remove } = flags;
  if (cases.length === 0 && (remove || !flaky))
    throw new InputError(`Name the cases${remove ? "" : ", or give --flaky"}.`);
  const held = readQuarantine(flags.quarantine);
  if (remove) {
    const kept = withoutQuarantined(held, cases);
    writeQuarantine(flags.quarantine, kept);
    const removed = held.filter((entry) => !kept.includes(entry));
    return printReply(flags, { removed }, () =>
      print(`Took ${counted(removed.length, "case")} out of ${flags.quarantine}.`),
    );
  }
  const review = await reviewOf(flags);
  const { added, fell } = quarantineChange(readQueue(flags.queue), held, { cases, flaky, ...review });
  writeQuarantine(flags.quarantine, [...held, ...added]);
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
