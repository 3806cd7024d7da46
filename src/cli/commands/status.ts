import type { Command } from "commander";
import type { Erasure } from "../../schemas/api/erasure.js";
import { InputError } from "../../schemas/errors.js";
import { counted, utcMinute } from "../../text/figures.js";
import { connect, type ServerFlags, serverCommand } from "../connection.js";
import { type TrafficFlags, withTraffic } from "../flags.js";
import { print, printReply, printTable, whileShowing } from "../output.js";

interface ForgetFlags extends ServerFlags {
  user?: string[];
  session?: string[];
  dryRun?: boolean;
}

function printErasure({ dryRun, sessions, traces, labels, cases }: Erasure): void {
  if (!sessions && !traces) {
    print("Nothing is stored under that id. Check its spelling and letter case.");
    if (!dryRun) print("Should any of its data still be on the way, it will be refused.");
    return;
  }
  const parts = [counted(traces, "trace"), counted(labels, "label"), counted(cases.length, "stored case")];
  print(`${dryRun ? "This would erase" : "Erased"} ${counted(sessions, "session")}: ${parts.join(", ")}.`);
  if (!cases.length) return;
  print("The server cannot reach dataset files. Delete the lines with these ids from yours:");
  printTable(
    cases.map(({ signalId, id }) => [`datasets/${signalId}.jsonl`, id]),
    { indent: "  " },
  );
}

export function statusCommands(program: Command): void {
  withTraffic(serverCommand(program, "status", "Show what arrives, what is missing, and why a signal is quiet"))
    .option("--since <when>", "an age, a date or a time (default: 30d)")
    .action(async (flags: ServerFlags & TrafficFlags & { since?: string }) => {
      const { printStatus } = await import("../views/status.js");
      const { since, environment, service } = flags;
      printReply(flags, await (await connect(flags)).getStatus({ since, environment, service }), printStatus);
    });

  serverCommand(program, "trust-clock", "Let retention go on after the server's clock has jumped").action(
    async (flags: ServerFlags) =>
      printReply(flags, await (await connect(flags)).trustClock({}), ({ now, wasHeld }) =>
        print(
          `The server's clock says ${utcMinute(now)}. Retention ${wasHeld ? "goes on within the hour" : "was not on hold"}.`,
        ),
      ),
  );

  serverCommand(program, "forget", "Erase users or sessions from disk, for good")
    .option("--user <id...>", "every session of these users")
    .option("--session <id...>", "these sessions, by id or key")
    .option("--dry-run", "only show what would be erased")
    .action(async (flags: ForgetFlags) => {
      const { user, session, dryRun } = flags;
      if (!user && !session) throw new InputError("Say what to erase, with --user ID or --session ID.");
      const reply = await whileShowing("Erasing", (await connect(flags)).forget({ user, session, dryRun }));
      printReply(flags, reply, printErasure);
    });
}
