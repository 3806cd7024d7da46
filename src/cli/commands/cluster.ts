import type { Command } from "commander";
import type { RouteReply } from "../../schemas/api/index.js";
import { count, counted } from "../../text/figures.js";
import { connect, type ServerFlags, serverCommand } from "../connection.js";
import { wholeNumber } from "../flags.js";
import { clip, print, printReply, printTable, whileShowing } from "../output.js";
import { when } from "../views/words.js";

function showDeadLetters({ total, deadLetters }: RouteReply<"listDeadLetters">): void {
  if (total === 0) {
    print("There are no dead letters.");
    return;
  }
  const rows = deadLetters.map(({ failedAt, source, spans, traceIds, reason }) => [
    when(failedAt),
    `${source.partition}:${source.offset}`,
    spans === null ? "unreadable" : count(spans),
    clip(traceIds[0] ?? "", 32),
    clip(reason, 120),
  ]);
  printTable(rows, { head: ["FAILED", "PARTITION:OFFSET", "SPANS", "FIRST TRACE", "REASON"] });
  const shown = total > rows.length ? `The oldest ${count(rows.length)} of ` : "";
  print(`\n${shown}${counted(total, "dead letter")}. Mend the cause, then run \`signals dead-letters redrive\`.`);
}

function showRedrive({ redriven, discarded }: RouteReply<"redriveDeadLetters">): void {
  print(`Redrove ${counted(redriven, "record")}${discarded ? `, and discarded ${count(discarded)}` : ""}.`);
  if (redriven) print("Any that fail again will be listed again.");
}

export function clusterCommands(program: Command): void {
  const group = program.command("dead-letters").description("Kafka records that a cluster could not store");

  serverCommand(group, "list", "Show them, oldest first")
    .option("--limit <count>", "how many to show (default: 20)", wholeNumber)
    .action(async (flags: ServerFlags & { limit?: number }) => {
      const api = await connect(flags);
      printReply(flags, await whileShowing("Reading", api.listDeadLetters({ limit: flags.limit })), showDeadLetters);
    });

  serverCommand(group, "redrive", "Hand them to the detector workers again")
    .option("--discard-unreadable", "drop those that this version cannot decode")
    .action(async (flags: ServerFlags & { discardUnreadable?: boolean }) => {
      const redriving = (await connect(flags)).redriveDeadLetters({ discardUnreadable: flags.discardUnreadable });
      printReply(flags, await whileShowing("Redriving", redriving), showRedrive);
    });
}
