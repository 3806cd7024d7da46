import type { Command } from "commander";
import type { CanaryFlags } from "../canary.js";
import { connect, type ServerFlags, serverCommand } from "../connection.js";
import { type SelectionFlags, wholeNumber, withSelection, withWindow } from "../flags.js";
import { printReply } from "../output.js";

export function releaseCommands(program: Command): void {
  withSelection(serverCommand(program, "releases", "List each service's releases"))
    .option("--limit <count>", "releases for each service (default: 10)", wholeNumber)
    .action(async ({ url, json, ...query }: ServerFlags & SelectionFlags & { limit?: number }) => {
      const { viewReleases } = await import("../views/releases.js");
      printReply({ json }, await (await connect({ url })).listReleases(query), viewReleases);
    });

  const canary = serverCommand(program, "canary <release>", "Learn whether a release is safe, across all signals")
    .option("--against <release>", "default: the earlier release that ran most beside it")
    .option("--signals <id...>", "only these signals")
    .option("--margin <times>", "how many times the other release's rate is still safe (default: 1.5)")
    .option("--wait <duration>", "keep asking until there is a verdict, for up to this long, such as 2h")
    .option("--service <name>", "default: the one that runs the release")
    .option("--environment <name>", "default: its busiest production environment");
  withWindow(canary)
    .addHelpText("after", "\nExit codes: 0 pass, 1 worse, 3 undecided, 2 an error.")
    .action(async (release: string, flags: CanaryFlags) => (await import("../canary.js")).runCanary(release, flags));
}
