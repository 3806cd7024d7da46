import type { Command } from "commander";
import type { Applied } from "../../schemas/api/signals.js";
import { InputError } from "../../schemas/errors.js";
import type { BackfillFlags } from "../backfill.js";
import { connect, connectPatiently, type ServerFlags, serverCommand } from "../connection.js";
import { readDefinitions } from "../definitions.js";
import { type TrafficFlags, wholeNumber, withTraffic } from "../flags.js";
import { print, printReply, printWarnings, whileShowing } from "../output.js";

async function apply(paths: string[], flags: ServerFlags & { dryRun?: boolean }): Promise<void> {
  const definitions = await readDefinitions(paths);
  const client = await connect(flags);
  async function send(dryRun: boolean): Promise<Applied[]> {
    const applied: Applied[] = [];
    for (const definition of definitions) applied.push(await client.applySignal({ ...definition, dryRun }));
    return applied;
  }
  // A file that the server refuses then leaves the others unapplied too.
  const planned = await send(true);
  printReply(flags, { signals: flags.dryRun ? planned : await send(false) }, ({ signals }) => {
    for (const { id, change, detectorVersion, warnings } of signals) {
      print(`${id}: ${change} (detector version ${detectorVersion})`);
      printWarnings(warnings, "  ");
    }
    if (flags.dryRun) print("This was a dry run: nothing was changed.");
  });
}

async function preview(
  file: string,
  flags: ServerFlags & TrafficFlags & { since?: string; limit?: number; session?: string[]; dryRun?: boolean },
): Promise<void> {
  const [signal, another] = await readDefinitions([file]);
  if (another) throw new InputError(`${file} holds several signals. Name one file.`);
  const client = await connectPatiently(flags);
  const { since, environment, service, limit, session: sessions, dryRun } = flags;
  const reply = await whileShowing(
    "Previewing",
    client.previewSignal({ signal, since, environment, service, limit, sessions, dryRun }),
  );
  printReply(flags, reply, (await import("../views/preview.js")).viewPreview);
}

export function changeCommands(program: Command): void {
  serverCommand(program, "apply [paths...]", "Create or update signals from files or folders (default: signals)")
    .option("--dry-run", "check them and say what would change")
    .action(apply);

  withTraffic(serverCommand(program, "preview <file>", "Run an unsaved definition on stored sessions"))
    .option("--since <when>", "an age, a date or a time (default: 30d)")
    .option("--limit <count>", "the most sessions to read (default: 5,000, or 50 for a judge)", wholeNumber)
    .option("--session <ids...>", "also run it on these sessions, and report them apart")
    .option("--dry-run", "ask no judge, and say what that would cost")
    .action(preview);

  serverCommand(program, "backfill <id>", "Run a signal's current detector on stored sessions; it never pages")
    .option("--since <when>", "an age, a date or a time (default: all stored content)")
    .option("--dry-run", "only say how many sessions, and what a judge would cost")
    .option("-y, --yes", "do not ask before a judge spends money")
    .option("--no-wait", "return at once; the server goes on by itself")
    .action(async (id: string, flags: BackfillFlags) => (await import("../backfill.js")).backfill(id, flags));
}
