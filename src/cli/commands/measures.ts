import type { Command } from "commander";
import type { SignalState } from "../../schemas/signal.js";
import { connect, type ServerFlags, serverCommand } from "../connection.js";
import { type SelectionFlags, selectionOf, wholeNumber, withSelection } from "../flags.js";
import { printReply } from "../output.js";

type Flags<More> = ServerFlags & SelectionFlags & More;

const views = (): Promise<typeof import("../views/signals.js")> => import("../views/signals.js");

export function measureCommands(program: Command): void {
  withSelection(serverCommand(program, "list", "List signals with their rates"))
    .option("--state <state>", "new, ongoing, escalating, resolved, regressed or ignored", (text) => text.toLowerCase())
    .option("--owner <owner>", "only this owner's")
    .option("--tag <tag>", "only those with this tag")
    .action(async ({ url, json, ...query }: Flags<{ state?: SignalState; owner?: string; tag?: string }>) => {
      const { viewList } = await views();
      const isFiltered = query.state !== undefined || query.owner !== undefined || query.tag !== undefined;
      printReply({ json }, await (await connect({ url })).listSignals(query), (reply) => viewList(reply, isFiltered));
    });

  withSelection(serverCommand(program, "show <id>", "Show one signal: its rate, slices and history"))
    .option("--by <label>", "release, promptVersion, model, provider, environment, service, tool or a cohort")
    .action(async (id: string, { url, json, ...query }: Flags<{ by?: string }>) => {
      printReply({ json }, await (await connect({ url })).getSignal({ id, ...query }), (await views()).viewSignal);
    });

  withSelection(serverCommand(program, "occurrences <id>", "List where a signal showed, newest first"))
    .option("--limit <count>", "rows in a page (default: 50)", wholeNumber)
    .option("--cursor <cursor>", "go on from an earlier page")
    .action(async (id: string, { url, json, ...query }: Flags<{ limit?: number; cursor?: string }>) => {
      const reply = await (await connect({ url })).listOccurrences({ id, ...query });
      printReply({ json }, reply, (await views()).viewOccurrences);
    });

  serverCommand(program, "session <id>", "Show one conversation, as a detector sees it")
    .option("--full", "cut no text, and unfold the side calls")
    .action(async (id: string, flags: Flags<{ full?: boolean }>) => {
      const { viewSession } = await import("../views/session.js");
      const session = await (await connect(flags)).getSession({ id });
      printReply(flags, session, () => viewSession(session, flags.full ? Infinity : undefined));
    });

  withSelection(
    serverCommand(program, "compare <id> [before] [after]", "Compare two releases, or before and after a fix"),
  )
    .option("--at <when>", "compare the two sides of this time instead")
    .addHelpText(
      "after",
      "\nWith no releases named: around the fix if the signal was resolved, or else the last two.\nTo gate a deploy, use `signals canary`: it has exit codes, and may be asked repeatedly.",
    )
    .action(
      async (id: string, before: string | undefined, after: string | undefined, flags: Flags<{ at?: string }>) => {
        const reply = await (await connect(flags)).compareSignal({
          id,
          before,
          after,
          ...selectionOf(flags),
          at: flags.at,
        });
        printReply(flags, reply, (await views()).viewComparison);
      },
    );
}
