import { createReadStream, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { pipeline, type Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { unreachable } from "../client/client.js";
import { MIB } from "../collector/limits.js";
import { type FileRequest, requestsIn } from "../collector/otlp/files.js";
import { CONTENT_TYPES, encodingOf, readReply } from "../collector/otlp/replies.js";
import { InputError, messageOf, UnavailableError } from "../schemas/errors.js";
import { counted } from "../text/figures.js";
import type { ServerFlags } from "./connection.js";
import { print, printError, printReply, printWarnings, showProgress } from "./output.js";

/** Requests under way share a commit, which is what makes a file of small ones quick. */
const MAX_PENDING = 32;
const MAX_PENDING_BYTES = 16 * MIB;
const RETRIED_STATUSES = [429, 502, 503, 504];
const RETRY_EVERY_MS = 1000;
const MAX_ATTEMPTS = 60;
const MAX_NOTES = 20;
const IN_FOLDER = /\.(?:pb|binpb|bin|json|jsonl|ndjson)(?:\.gz)?$/i;

interface Summary {
  files: number;
  requests: number;
  bytes: number;
  /** Records that the server refused within requests that it took. */
  rejected: number;
  warnings: string[];
  /** Files and lines that were not imported. */
  errors: string[];
}

function filesAt(path: string): string[] {
  if (path === "-") return [path];
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new InputError(`There is no file ${path}.`);
  if (!stats.isDirectory()) return [path];
  const names = readdirSync(path).filter((name) => IN_FOLDER.test(name));
  if (!names.length) throw new InputError(`${path} holds no .pb, .json or .jsonl file.`);
  return names.sort().map((name) => join(path, name));
}

function open(file: string): Readable {
  const stream = file === "-" ? process.stdin : createReadStream(file, { highWaterMark: MIB });
  // An error on either side reaches whoever reads the result.
  return /\.gz$/i.test(file) ? pipeline(stream, createGunzip(), () => {}) : stream;
}

/** Throws `InputError` when the fault is this request's, and another error when the next would fare no better. */
async function send(
  url: string,
  { kind, encoding, body }: FileRequest,
): Promise<{ rejected: number; message: string }> {
  const token = process.env.SIGNALS_TOKEN?.trim();
  const headers = { "content-type": CONTENT_TYPES[encoding], ...(token && { authorization: `Bearer ${token}` }) };
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(`${url.replace(/\/+$/, "")}/v1/${kind}`, { method: "POST", headers, body }).catch(
      (error: unknown) => {
        throw unreachable(url, error);
      },
    );
    const replyEncoding = encodingOf(response.headers.get("content-type"));
    const bytes = Buffer.from(await response.arrayBuffer());
    const reply = replyEncoding && readReply(bytes, replyEncoding, response.ok);
    if (reply && response.ok) return reply;
    if (RETRIED_STATUSES.includes(response.status) && attempt < MAX_ATTEMPTS) await sleep(RETRY_EVERY_MS);
    else {
      const message = reply?.message || `${url} answered ${response.status}, and not as an OTLP endpoint does.`;
      throw [400, 413].includes(response.status) ? new InputError(message) : new UnavailableError(message);
    }
  }
}

const megabytes = (bytes: number): string =>
  bytes < 1e5 ? `${Math.ceil(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

async function sendFiles(url: string, files: string[]): Promise<Summary> {
  const summary: Summary = { files: files.length, requests: 0, bytes: 0, rejected: 0, warnings: [], errors: [] };
  const pending = new Set<Promise<void>>();
  let pendingBytes = 0;
  let fatal: unknown;

  async function sendOne(request: FileRequest, place: string): Promise<void> {
    try {
      if (request.fault) throw new InputError(request.fault);
      const { rejected, message } = await send(url, request);
      summary.requests++;
      summary.bytes += request.body.length;
      summary.rejected += rejected;
      if (rejected) summary.warnings.push(`${place}: refused ${counted(rejected, "record")}: ${message}`);
    } catch (error) {
      if (error instanceof InputError) summary.errors.push(`${place}: ${error.message}`);
      else fatal ??= error;
    }
  }

  for (const [index, file] of files.entries()) {
    const stream = open(file);
    try {
      for await (const request of requestsIn(stream)) {
        if (fatal) break;
        pendingBytes += request.body.length;
        const sending = sendOne(request, request.line ? `${file}:${request.line}` : file).then(() => {
          pending.delete(sending);
          pendingBytes -= request.body.length;
          showProgress(`Importing file ${index + 1} of ${files.length}: ${megabytes(summary.bytes)} sent`);
        });
        pending.add(sending);
        while (pending.size >= MAX_PENDING || pendingBytes > MAX_PENDING_BYTES) await Promise.race(pending);
      }
    } catch (error) {
      summary.errors.push(`${file}: ${messageOf(error)}`);
    }
    stream.destroy();
    if (fatal) break;
  }
  await Promise.all(pending);
  showProgress("");
  if (fatal) throw fatal;
  return summary;
}

function firstOf(notes: string[]): string[] {
  return notes.length > MAX_NOTES
    ? [...notes.slice(0, MAX_NOTES), `And ${notes.length - MAX_NOTES} more: see --json.`]
    : notes;
}

export async function importFiles(paths: string[], flags: ServerFlags): Promise<void> {
  const summary = await sendFiles(flags.url, paths.flatMap(filesAt));
  for (const error of firstOf(summary.errors)) printError(error);
  if (summary.errors.length) process.exitCode = 2;
  printReply(flags, summary, ({ files, requests, bytes, warnings }) => {
    printWarnings(firstOf(warnings));
    if (!requests) return;
    print(`Imported ${counted(requests, "request")} (${megabytes(bytes)}) from ${counted(files, "file")}.`);
    print("Sessions are evaluated after the quiet period. `signals flush` does it now.");
  });
}
