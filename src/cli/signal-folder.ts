/** The commands that keep the folder of signal files in step: pull, add and delete. */
import { existsSync } from "node:fs";
import { closest } from "fastest-levenshtein";
import { InputError } from "../schemas/errors.js";
import { detectorKindOf } from "../schemas/signal.js";
import { loadBuiltIns } from "../signal-files/built-ins.js";
import { newFileIn, pullSignal, writeText } from "../signal-files/pull.js";
import { loadSignalFiles, type SignalFile } from "../signal-files/read.js";
import { counted } from "../text/figures.js";
import { confirm } from "./confirm.js";
import { connect, type ServerFlags } from "./connection.js";
import { print, printDifference, printReply, printTable } from "./output.js";

export interface FolderFlags extends ServerFlags {
  signals: string;
}

export async function filesIn(folder: string): Promise<Map<string, SignalFile>> {
  const files = existsSync(folder) ? await loadSignalFiles([folder]) : [];
  return new Map(files.map((file) => [file.definition.id, file]));
}

export async function pull(ids: string[], flags: FolderFlags): Promise<void> {
  const files = await filesIn(flags.signals);
  const client = await connect(flags);
  const chosen = ids.length
    ? await Promise.all(ids.map((id) => client.getSignalFile({ id })))
    : (await client.listSignalFiles()).signals;
  const signals = [...new Map(chosen.map((signal) => [signal.id, signal])).values()].flatMap((signal) => {
    const local = [signal.id, ...signal.formerIds].map((id) => files.get(id)).find(Boolean);
    // Whoever retired a signal and removed its file does not want the file back.
    return signal.ignored && !local && !ids.length
      ? []
      : pullSignal(signal, local, { folder: flags.signals, isNamed: ids.length > 0 });
  });
  printReply(flags, { signals }, () => {
    if (!signals.length) print("The server has no signal.");
    for (const { id, file, change, difference } of signals) {
      print(`${file}: ${change}`);
      if (change === "kept") {
        print(`  It differs from the server. \`signals apply\` sends it, and \`signals pull ${id}\` replaces it.`);
      } else if (difference) printDifference(difference);
    }
  });
}

export async function add(names: string[], flags: { signals: string; json?: boolean }): Promise<void> {
  const [builtIns, files] = [await loadBuiltIns(), await filesIn(flags.signals)];
  if (!names.length) {
    const signals = builtIns.map(({ definition: signal }) => {
      const { id, name, definition, tags } = signal;
      return { id, name, definition, tags, detectorKind: detectorKindOf(signal), added: files.has(id) };
    });
    return printReply(flags, { signals }, () => {
      const rows = signals.map(({ id, detectorKind, name, added }) => [id, detectorKind, added ? "added" : "", name]);
      printTable(rows, { head: ["NAME", "DETECTOR", "", "FINDS"] });
      print(`\nCopy some into ${flags.signals}/ with: signals add NAME...`);
    });
  }
  const known = builtIns.map(({ definition }) => definition.id);
  const wanted = names.map((name) => name.trim().toLowerCase());
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const guess = known.find((id) => id.includes(unknown)) ?? closest(unknown, known);
    throw new InputError(
      `There is no built-in signal "${unknown}". Did you mean ${guess}? \`signals add\` lists them.`,
    );
  }
  const signals = builtIns
    .filter(({ definition }) => wanted.includes(definition.id))
    .map(({ definition, text }) => {
      const present = files.get(definition.id)?.file;
      const file = present ?? newFileIn(flags.signals, definition.id);
      if (!present) writeText(file, text);
      return {
        id: definition.id,
        file,
        change: present ? "kept" : "created",
        detectorKind: detectorKindOf(definition),
      };
    });
  printReply(flags, { signals }, () => {
    printTable(signals.map(({ change, file }) => [change, file, change === "kept" ? "It was there already" : ""]));
    if (signals.some(({ detectorKind }) => detectorKind === "judge"))
      print("A judge needs a judge section in signals.yaml.");
    print("The files are yours to edit. Then run: signals apply");
  });
}

export async function remove(id: string, flags: FolderFlags & { yes?: boolean }): Promise<void> {
  const local = (await filesIn(flags.signals)).get(id);
  const client = await connect(flags);
  const { labels, cases } = await client.deleteSignal({ id, dryRun: true });
  const lost = `This deletes ${id} for good, with its history, ${counted(labels, "label")} and ${counted(cases, "case")}.`;
  // A script has said what it wants by naming the signal, unless people's work would go with it.
  const mustAsk = !flags.yes && (process.stdin.isTTY || labels + cases > 0);
  if (mustAsk && !(await confirm(lost))) return;
  printReply(flags, await client.deleteSignal({ id }), () => {
    print(`Deleted ${id}.`);
    if (local) print(`Remove ${local.file} too, or the next \`signals apply\` creates the signal again.`);
  });
}
