import { join } from "node:path";
import { QUEUE_FILE } from "../regression/paths.js";
import { passHatKLine, shortId, summaryLine, titleOf } from "../regression/queue/wording.js";
import { type WriteQueueOptions, writeQueue } from "../regression/queue/write.js";
import { InputError } from "../schemas/errors.js";
import { type Cell, clip, print, printError, printReply, printTable, showProgress } from "./output.js";
import { gateOptions, type QueueFlags } from "./queue-gate.js";

const MAX_ROWS = 20;

interface BuildFlags
  extends Omit<QueueFlags, "queue">,
    Pick<WriteQueueOptions, "previous" | "evidence" | "out" | "root" | "config"> {
  report: string[];
  exitCode?: number[];
}

export function build(flags: BuildFlags): void {
  const { queue, page, notes, unreadable } = writeQueue({
    ...flags,
    ...gateOptions({ ...flags, queue: join(flags.out, QUEUE_FILE) }),
    reports: flags.report,
    exitCodes: flags.exitCode ?? [],
    onProgress: showProgress,
  });
  showProgress("");
  for (const note of notes) printError(note);
  printReply(flags, queue, ({ groups, runs, summary }) => {
    const rows = groups
      .slice(0, MAX_ROWS)
      .map((group): Cell[] => [
        shortId(group.signature),
        { text: group.state, style: group.state === "new" ? "red" : "yellow" },
        String(group.count),
        clip(titleOf(group), 110),
      ]);
    if (rows.length) printTable(rows, { head: ["GROUP", "STATE", "CASES", "FAILURE"] });
    if (groups.length > MAX_ROWS) print(`and ${groups.length - MAX_ROWS} more groups`);
    for (const { report, problem } of runs)
      if (problem) print({ text: "Bad run: ", style: "red" }, `${report}: ${problem}.`);
    print(`${summaryLine(queue)}.`, summary.passHatK.length > 1 ? ` ${passHatKLine(queue)}.` : "");
    print(`Wrote ${page}, with queue.json and queue.md beside it.`);
  });
  if (unreadable.length) throw new InputError(`${unreadable.join("\n")}\nThe queue counts that as a crashed run.`);
}
