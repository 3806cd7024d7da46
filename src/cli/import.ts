import type { ImportOptions } from "../import/formats/format.js";
import { type Destination, filesAt, type Summary, sendFiles } from "../import/import.js";
import { InputError } from "../schemas/errors.js";
import { DAY_MS, Duration, momentMs } from "../schemas/time.js";
import { counted } from "../text/figures.js";
import { writtenTimeMs } from "../text/written-time.js";
import type { ServerFlags } from "./connection.js";
import { print, printError, printReply, printWarnings, showProgress } from "./output.js";

const MAX_NOTES = 20;
const USUAL_WINDOW_MS = 30 * DAY_MS;

export type ImportFlags = Omit<ImportOptions, "atMs"> & { at?: string };

const NOUNS: Record<string, string> = {
  chat: "transcript",
  langfuse: "Langfuse record",
  langsmith: "LangSmith run",
  phoenix: "Phoenix span",
};

const megabytes = (bytes: number): string =>
  bytes < 1e5 ? `${Math.ceil(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

function firstOf(notes: string[]): string[] {
  return notes.length > MAX_NOTES
    ? [...notes.slice(0, MAX_NOTES), `And ${notes.length - MAX_NOTES} more: see --json.`]
    : notes;
}

function atMsOf(at: string | undefined): number {
  const nowMs = Date.now();
  const atMs = at === undefined ? nowMs : Duration.safeParse(at).success ? momentMs(at, nowMs) : writtenTimeMs(at);
  if (atMs > nowMs) throw new InputError(`--at ${at} is in the future.`);
  return atMs;
}

/** Checks the files and the flags at once. The function that it gives imports, and names what it could not. */
export function prepareImport(
  paths: string[],
  flags: ImportFlags,
): (server: Pick<Destination, "url" | "token">) => Promise<Summary> {
  const [files, atMs] = [paths.flatMap(filesAt), atMsOf(flags.at)];
  const onProgress = (file: number, { bytes }: Summary): void =>
    showProgress(`Importing file ${file} of ${files.length}: ${megabytes(bytes)} sent`);
  return async (server) => {
    const summary = await sendFiles(files, { ...flags, atMs }, { ...server, onProgress }).finally(() =>
      showProgress(""),
    );
    for (const error of firstOf(summary.errors)) printError(error);
    if (summary.errors.length) process.exitCode = 2;
    return summary;
  };
}

export function printImported({ files, requests, bytes, rows, warnings }: Summary): void {
  printWarnings(firstOf(warnings));
  const kinds = Object.entries(rows).map(([format, count]) => counted(count, NOUNS[format] ?? "row"));
  const what = kinds.join(", ") || `${counted(requests, "request")} (${megabytes(bytes)})`;
  if (requests) print(`Imported ${what} from ${counted(files, "file")}.`);
}

export async function importFiles(paths: string[], flags: ServerFlags & ImportFlags): Promise<void> {
  const summary = await prepareImport(paths, flags)({ url: flags.url, token: process.env.SIGNALS_TOKEN?.trim() });
  printReply(flags, summary, ({ requests, earliest }) => {
    printImported(summary);
    if (requests) print("Sessions are evaluated after the quiet period. `signals flush` does it now.");
    if (earliest && Date.now() - Date.parse(earliest) > USUAL_WINDOW_MS)
      print(`Some are over 30 days old. To count those too, give commands --since ${earliest.slice(0, 10)}.`);
  });
}
