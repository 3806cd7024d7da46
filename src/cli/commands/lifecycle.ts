import type { Command } from "commander";
import type { Client } from "../../client/client.js";
import type { SignalDetail } from "../../schemas/api/signals.js";
import { connect, type ServerFlags, serverCommand } from "../connection.js";
import { shareFlag } from "../flags.js";
import { print, printReply, printWarnings } from "../output.js";
import { stateCell, when } from "../views/words.js";

type Flags<More = object> = ServerFlags & { note?: string } & More;

function viewState({ id, state, owner, mutedUntil, resolution, warnings }: SignalDetail): void {
  const muted = mutedUntil ? `, and muted until ${when(mutedUntil)}` : "";
  const { release, service } = (state === "resolved" && resolution) || {};
  const place = [release && `release ${release}`, service].filter(Boolean).join(" of ");
  print(`${id} is `, stateCell(state), place && ` in ${place}`, `, owned by ${owner || "nobody"}${muted}.`);
  printWarnings(warnings);
}

async function act(flags: ServerFlags, change: (client: Client) => Promise<SignalDetail>): Promise<void> {
  printReply(flags, await change(await connect(flags)), viewState);
}

export function lifecycleCommands(program: Command): void {
  const command = (usage: string, description: string): Command =>
    serverCommand(program, usage, description).option("--note <text>", "kept in the signal's history");

  command("resolve <id>", "Mark a signal as fixed, and watch for its return")
    .option("--release <release>", "the release with the fix; older ones cannot reopen the signal")
    .option("--service <name>", "the service that was fixed (default: the one that ran the release)")
    .option("--fix <url>", "a link to the fix")
    .option("--below <rate>", "for a failure that was reduced, not removed: reopen only above this rate", shareFlag)
    .action(
      (
        id: string,
        { url, json, ...input }: Flags<{ release?: string; service?: string; fix?: string; below?: number }>,
      ) => act({ url, json }, (client) => client.resolveSignal({ id, ...input })),
    );

  command("ignore <id>", "Archive a signal as noise, and stop evaluating it").action((id: string, flags: Flags) =>
    act(flags, (client) => client.ignoreSignal({ id, note: flags.note })),
  );

  command("reopen <id>", "Open a resolved or ignored signal again").action((id: string, flags: Flags) =>
    act(flags, (client) => client.reopenSignal({ id, note: flags.note })),
  );

  command("assign <id> <owner>", "Give a signal to an owner").action((id: string, owner: string, flags: Flags) =>
    act(flags, (client) => client.assignSignal({ id, owner, note: flags.note })),
  );

  command("mute <id>", "Hold back a signal's pages for a time")
    .option("--for <duration>", "how long; 0s unmutes", "24h")
    .action((id: string, { url, json, ...input }: Flags<{ for: string }>) =>
      act({ url, json }, (client) => client.muteSignal({ id, ...input })),
    );
}
