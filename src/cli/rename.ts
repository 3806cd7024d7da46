/** `signals rename`: on the server, and in the signal's file and dataset. */
import { existsSync, renameSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { z } from "zod";
import { datasetFileOf } from "../regression/paths.js";
import { readText } from "../runtime/text-file.js";
import { writeText } from "../signal-files/pull.js";
import { editText } from "../signal-files/write.js";
import { connect } from "./connection.js";
import { print, printReply } from "./output.js";
import { type FolderFlags, filesIn } from "./signal-folder.js";

const CaseLine = z.looseObject({ source: z.looseObject({ signal: z.string() }) });

function signalOfCase(line: string): string | undefined {
  try {
    return CaseLine.parse(JSON.parse(line)).source.signal;
  } catch {
    return undefined;
  }
}

/**
 * Replay finds a case's signal by `source.signal`. The case keeps its suite, and so its id. The line is edited as text,
 * since writing it anew would round a 64-bit number in a recording.
 */
function repointed(line: string, id: string, newId: string): string {
  if (signalOfCase(line) !== id) return line;
  for (const { 0: found, index } of line.matchAll(new RegExp(`"signal"\\s*:\\s*"${id}"`, "g"))) {
    const edited = line.slice(0, index) + found.replace(/"[^"]+"$/, `"${newId}"`) + line.slice(index + found.length);
    if (signalOfCase(edited) === newId) return edited;
  }
  return line;
}

/** Gives the file's new path. It moves only if it was named for the signal, and the new name is free. */
function rewrite(file: string, text: string, id: string, newId: string): string {
  writeText(file, text);
  const moved = join(dirname(file), newId + extname(file));
  if (basename(file, extname(file)) !== id || existsSync(moved)) return file;
  renameSync(file, moved);
  return moved;
}

export async function rename(id: string, newId: string, flags: FolderFlags): Promise<void> {
  const present = await filesIn(flags.signals);
  const local = present.get(id);
  const reply = await (await connect(flags)).renameSignal({ id, newId });
  const files: string[] = [];
  if (local && !present.has(newId)) files.push(rewrite(local.file, editText(local.text, [[["id"], newId]]), id, newId));
  const dataset = datasetFileOf(id);
  if (existsSync(dataset)) {
    const text = readText(dataset).replace(/[^\r\n]+/g, (line) => repointed(line, id, newId));
    files.push(rewrite(dataset, text, id, newId));
  }
  printReply(flags, { ...reply, files }, () => {
    print(`Renamed ${id} to ${newId}. Links to the old id still lead to it.`);
    if (files.length) print(`Commit ${files.join(" and ")}.`);
  });
}
