import type { Command } from "commander";
import { InputError } from "../../schemas/errors.js";
import type { ApplyFlags } from "../apply.js";
import type { BackfillFlags } from "../backfill.js";
import { connectPatiently, type ServerFlags, serverCommand } from "../connection.js";
import { readDefinitions } from "../definitions.js";
import { type TrafficFlags, wholeNumber, withTraffic } from "../flags.js";
import { printReply, whileShowing } from "../output.js";
import type { FolderFlags } from "../signal-folder.js";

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

const folderCommands = (): Promise<typeof import("../signal-folder.js")> => import("../signal-folder.js");

const withFolder = (command: Command): Command => command.option("--signals <folder>", "the signal files", "signals");

export function changeCommands(program: Command): void {
  serverCommand(program, "apply [paths...]", "Create or update signals from files or folders (default: signals)")
    .option("--dry-run", "check them and say what would change")
    .option("--prune", "also ignore the signals whose files are gone")
    .option("--force", "replace an edit that was made on screen or through the API")
    .option("--no-backfill", "do not run a new rule or script on the stored sessions")
    .action(async (paths: string[], flags: ApplyFlags) => (await import("../apply.js")).apply(paths, flags));

  withFolder(serverCommand(program, "pull [ids...]", "Write the server's signals to their files")).action(
    async (ids: string[], flags: FolderFlags) => (await folderCommands()).pull(ids, flags),
  );

  withFolder(program.command("add [names...]").description("List the built-in signals, or copy some into the folder"))
    .option("--json", "print the result as JSON")
    .action(async (names: string[], flags: FolderFlags) => (await folderCommands()).add(names, flags));

  withFolder(serverCommand(program, "rename <id> <new>", "Give a signal another id, and keep all that it has")).action(
    async (id: string, newId: string, flags: FolderFlags) => (await import("../rename.js")).rename(id, newId, flags),
  );

  withFolder(serverCommand(program, "delete <id>", "Delete a signal with its history, labels and cases"))
    .option("-y, --yes", "do not ask")
    .action(async (id: string, flags: FolderFlags) => (await folderCommands()).remove(id, flags));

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
