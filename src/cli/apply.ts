import { existsSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../client/client.js";
import type { Applied } from "../schemas/api/signals.js";
import { InputError } from "../schemas/errors.js";
import { SECOND_MS } from "../schemas/time.js";
import { DEFAULT_SIGNALS_FOLDER, loadSignalFiles, type SignalFile } from "../signal-files/read.js";
import { pulledRevisionOf } from "../signal-files/write.js";
import { count, counted } from "../text/figures.js";
import { connect, type ServerFlags } from "./connection.js";
import { readSignalFiles } from "./definitions.js";
import { print, printDifference, printReply, printWarnings, showProgress } from "./output.js";

export interface ApplyFlags extends ServerFlags {
  dryRun?: boolean;
  force?: boolean;
  prune?: boolean;
  backfill: boolean;
}

/** A small history is there when the command ends, and a large one holds up no deployment. */
const BACKFILL_PATIENCE_MS = 10 * SECOND_MS;
const POLL_MS = 200;

/** Signals that a file once held, and that no file holds now under any id that they have had. */
async function orphansOf(client: Client, files: SignalFile[], paths: string[]): Promise<string[]> {
  // Applying one team's folder must not retire the signals in the folder beside it.
  const others =
    paths.length && existsSync(DEFAULT_SIGNALS_FOLDER) ? await loadSignalFiles([DEFAULT_SIGNALS_FOLDER]) : [];
  const held = new Set([...files, ...others].map(({ definition }) => definition.id));
  const { signals } = await client.listSignalFiles();
  return signals
    .filter(
      ({ id, formerIds, hadFile, ignored }) => hadFile && !ignored && ![id, ...formerIds].some((one) => held.has(one)),
    )
    .map(({ id }) => id);
}

/** Gives the ids of the backfills that are still running. */
async function followBackfills(client: Client, ids: string[]): Promise<string[]> {
  const untilMs = Date.now() + BACKFILL_PATIENCE_MS;
  let running = ids;
  while (running.length && Date.now() < untilMs) {
    await sleep(POLL_MS);
    const runs = (await Promise.all(running.map((id) => client.getBackfill({ id })))).filter(
      ({ state }) => state !== "done",
    );
    if (runs[0])
      showProgress(
        `Backfilling: ${count(runs[0].done)} of ${count(runs[0].total)} sessions. Ctrl-C leaves it running.`,
      );
    running = runs.map(({ id }) => id);
  }
  showProgress("");
  return running;
}

function viewApplied({ id, change, detectorVersion, conflict, warnings }: Applied): void {
  if (!conflict) {
    print(`${id}: ${change} (detector version ${detectorVersion})`);
    printWarnings(warnings, "  ");
    return;
  }
  print(`${id}: `, { text: "not applied", style: "red" }, `. ${conflict.reason}`);
  printDifference(conflict.difference);
  print(`  To keep that change, run \`signals pull ${id}\` and commit the file. To apply yours, add --force.`);
}

export async function apply(paths: string[], flags: ApplyFlags): Promise<void> {
  const files = await readSignalFiles(paths);
  if (flags.prune && paths.some((path) => !statSync(path).isDirectory())) {
    throw new InputError("--prune needs the folder with all the signals, and not single files.");
  }
  const client = await connect(flags);
  const { force, backfill } = flags;
  async function send(dryRun: boolean): Promise<Applied[]> {
    const applied: Applied[] = [];
    for (const { definition, text } of files) {
      const basedOn = pulledRevisionOf(text);
      applied.push(await client.applySignal({ ...definition, source: "file", basedOn, force, backfill, dryRun }));
    }
    return applied;
  }
  // A file that the server refuses then leaves the others unapplied too.
  const planned = await send(true);
  const pruned = flags.prune ? await orphansOf(client, files, paths) : [];
  const signals = flags.dryRun ? planned : await send(false);
  if (!flags.dryRun) for (const id of pruned) await client.ignoreSignal({ id, note: "Its file is gone." });
  if (signals.some(({ conflict }) => conflict)) process.exitCode = 1;
  printReply(flags, { signals, pruned }, () => {
    signals.forEach(viewApplied);
    for (const id of pruned) print(`${id}: ignored, since its file is gone. \`signals reopen ${id}\` undoes that.`);
    if (flags.dryRun) print("This was a dry run: nothing was changed.");
  });
  const started = flags.dryRun ? [] : signals.filter((signal) => signal.backfill === "started").map(({ id }) => id);
  const running = await followBackfills(client, started);
  if (flags.json || !started.length) return;
  if (running.length) print(`The server goes on with the backfill. To follow it: signals backfill ${running[0]}`);
  else print(`Backfilled ${counted(started.length, "signal")} on the stored sessions.`);
}
