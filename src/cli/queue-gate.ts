/** CI runs this on every commit, so it imports neither zod nor the rest of the queue. */
import { gate } from "../regression/queue/gate.js";
import { gateOptions, type QueueFiles, readQueue } from "../regression/queue/stored.js";
import { summaryLine } from "../regression/queue/wording.js";
import { counted } from "../text/figures.js";
import { clip, print, printReply } from "./output.js";

const MAX_SHOWN = 50;

export interface QueueFlags extends QueueFiles {
  json?: boolean;
}

export function runGate(flags: QueueFlags): void {
  const queue = readQueue(flags.queue);
  const result = gate(queue, gateOptions(flags));
  if (!result.passed) process.exitCode = 1;
  printReply(flags, result, ({ passed, blockers, warnings }) => {
    for (const { title, why, command } of blockers.slice(0, MAX_SHOWN)) {
      print({ text: "Blocks: ", style: "red" }, { text: clip(title, 200), style: "bold" });
      print(`  ${why}`, command ? `\n  ${command}\n` : "\n");
    }
    if (blockers.length > MAX_SHOWN) print(`And ${blockers.length - MAX_SHOWN} more; --json lists them all.\n`);
    if (blockers.some(({ command }) => command?.includes(" DISPOSITION "))) {
      print(
        "DISPOSITION is real-regression, bad-test or acceptable-variation. `signals queue review` does it by click.",
      );
    }
    for (const warning of warnings.slice(0, MAX_SHOWN)) print({ text: "Warning: ", style: "yellow" }, warning);
    const verdict = passed ? "The gate passes." : `The gate blocks, for ${counted(blockers.length, "reason")}.`;
    print({ text: verdict, style: passed ? "green" : "red" }, ` ${summaryLine(queue)}.`);
  });
}
