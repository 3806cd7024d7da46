import { type Command, InvalidArgumentError } from "commander";
import type { RouteInput } from "../../schemas/api/index.js";
import { InputError } from "../../schemas/errors.js";
import type { CountsFlags } from "../backtest-counts.js";
import { connect, type ServerFlags, serverCommand } from "../connection.js";
import { shareFlag, type WindowFlags, wholeNumber, withWindow } from "../flags.js";
import { printReply, whileShowing } from "../output.js";
import { showAlert, showBacktest, showChannelTests, showPages } from "../views/alerts.js";

function multiple(text: string): number {
  const value = Number(text.replace(/x$/i, ""));
  if (value > 1) return value;
  throw new InvalidArgumentError("Give a multiple above 1, such as 1.5.");
}

export function alertCommands(program: Command): void {
  withWindow(serverCommand(program, "alert <id>", "Show a signal's alert: its status, baseline and incidents")).action(
    async (id: string, flags: ServerFlags & WindowFlags) => {
      const api = await connect(flags);
      printReply(flags, await api.getAlert({ id, since: flags.since, until: flags.until }), showAlert);
    },
  );

  withWindow(
    serverCommand(
      program,
      "backtest [id]",
      "Show when the alert would have fired on stored verdicts, or on a file of counts",
    ),
  )
    .option("--counts <file>", "a CSV file with the columns time, evaluated and matched; needs no server")
    .option("--time-zone <zone>", "for --counts: the zone of the baseline's hours, and of times that name none")
    .option("--shift <multiple>", "try another smallest rise worth catching", multiple)
    .option("--false-alarm-every <duration>", "try another false-alarm budget")
    .option("--above <rate>", "try a ceiling, such as 25%", shareFlag)
    .option("--min-sessions <count>", "try another minimum volume", wholeNumber)
    .option("--for <duration>", "try another time that a rise must last")
    .option("--keep-firing-for <duration>", "try another time that calm must last")
    .option("--cooldown <duration>", "try another cooldown")
    .action(
      async (
        id: string | undefined,
        flags: ServerFlags & Partial<CountsFlags> & Omit<RouteInput<"backtestSignal">, "id">,
      ) => {
        const { url: _url, json, counts, timeZone, ...changes } = flags;
        if (counts !== undefined && id === undefined) {
          return (await import("../backtest-counts.js")).backtestCounts({ counts, timeZone, json }, changes);
        }
        if (id === undefined || counts !== undefined)
          throw new InputError("Give either a signal's id or --counts FILE.");
        if (timeZone)
          throw new InputError("--time-zone goes with --counts. A signal follows timeZone in signals.yaml.");
        const api = await connect(flags);
        printReply(flags, await whileShowing("Replaying", api.backtestSignal({ id, ...changes })), showBacktest);
      },
    );

  serverCommand(program, "accept-baseline <id>", "Take the present rate as normal, and close the open incident")
    .option("--since <when>", "when the new level began (default: when the alert fired, or else now)")
    .option("--note <text>", "why, for the history")
    .action(async (id: string, flags: ServerFlags & { since?: string; note?: string }) => {
      const api = await connect(flags);
      printReply(flags, await api.acceptBaseline({ id, since: flags.since, note: flags.note }), showAlert);
    });

  serverCommand(program, "pages [id]", "List recent pages and their delivery, newest first")
    .option("--limit <count>", "how many (default: 20)", wholeNumber)
    .action(async (signal: string | undefined, flags: ServerFlags & { limit?: number }) => {
      const api = await connect(flags);
      printReply(flags, await api.listPages({ signal, limit: flags.limit }), showPages);
    });

  serverCommand(program, "notify [channel...]", "Check that pages reach the named channels, or all")
    .requiredOption("--test", "send a test page")
    .action(async (channels: string[], flags: ServerFlags) => {
      const api = await connect(flags);
      const reply = await whileShowing("Sending", api.testChannels({ channels }));
      printReply(flags, reply, showChannelTests);
      if (reply.results.some((result) => !result.ok)) process.exitCode = 1;
    });
}
