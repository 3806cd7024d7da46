import { join } from "node:path";
import { parseArgs } from "node:util";
import { QUEUE_FILE, REPLAY_REPORT } from "../regression/paths.js";
import { blockersFirst } from "../regression/queue/gate.js";
import { viewFiles } from "../regression/queue/views.js";
import { noveltyOf, passHatKLine, shortId, summaryLine, titleOf } from "../regression/queue/wording.js";
import { isOnlyDownload, markUnfinished, type WriteQueueOptions, writeQueue } from "../regression/queue/write.js";
import { InputError } from "../schemas/errors.js";
import { type Cell, clip, print, printError, printReply, printTable, showProgress } from "./output.js";
import type { QueueFlags } from "./queue-gate.js";

const MAX_ROWS = 20;

interface BuildFlags
  extends Omit<QueueFlags, "queue">,
    Pick<WriteQueueOptions, "previous" | "evidence" | "root" | "config"> {
  report?: string[];
  exitCode?: number[];
  out: string;
}

/** For a build whose options were refused, perhaps before --out was reached. */
export function abandon(): void {
  const { out = "." } = parseArgs({ options: { out: { type: "string" } }, strict: false }).values;
  markUnfinished(join(String(out), QUEUE_FILE));
}

export function build(flags: BuildFlags): void {
  const { report, exitCode, previous } = flags;
  const files = { ...flags, queue: join(flags.out, QUEUE_FILE) };
  if (!report && !exitCode && !previous && isOnlyDownload(files.queue)) {
    throw new InputError(
      `There is no ${REPLAY_REPORT}, and ${files.queue} was built elsewhere, so it is left as it is. It needs no new build: \`signals queue review\`, \`dispose\` and \`gate\` read it.`,
    );
  }
  const reports = report ?? [REPLAY_REPORT];
  const { queue, result, notes, unreadable } = writeQueue({
    ...flags,
    files,
    reports,
    exitCodes: exitCode ?? [],
    onProgress: showProgress,
  });
  showProgress("");
  for (const note of notes) printError(note);
  printReply(flags, queue, ({ groups, runs, summary }) => {
    const rows = blockersFirst(groups, result, ({ signature }) => signature)
      .slice(0, MAX_ROWS)
      .map((group): Cell[] => [
        shortId(group.signature),
        { text: noveltyOf(group), style: group.newCases ? "red" : "yellow" },
        String(group.count),
        clip(titleOf(group), 110),
      ]);
    if (rows.length) printTable(rows, { head: ["GROUP", "STATE", "CASES", "FAILURE"] });
    if (groups.length > MAX_ROWS) print(`and ${groups.length - MAX_ROWS} more groups`);
    for (const { report, problem } of runs)
      if (problem) print({ text: "Bad run: ", style: "red" }, `${report}: ${problem}.`);
    print(`${summaryLine(queue)}.`, summary.passHatK.length > 1 ? ` ${passHatKLine(queue)}.` : "");
    print(`Wrote ${viewFiles(files.queue).page}, with queue.json and queue.md beside it.`);
  });
  if (unreadable.length) throw new InputError(`${unreadable.join("\n")}\nThe queue counts that as a bad run.`);
}
