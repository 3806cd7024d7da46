/** Reads files, and sends what they hold to a server as OTLP. */
import { createReadStream, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { pipeline, type Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { unreachable } from "../client/client.js";
import { MIB } from "../collector/limits.js";
import { CONTENT_TYPES, encodingOf, readReply } from "../collector/otlp/replies.js";
import { InputError, messageOf, UnavailableError } from "../schemas/errors.js";
import { iso } from "../schemas/time.js";
import { counted } from "../text/figures.js";
import { converted, type Tally } from "./convert.js";
import { type FileRequest, type Item, itemsIn } from "./files.js";
import type { ImportOptions } from "./formats/format.js";

/** Requests under way share a commit, which is what makes a file of small ones quick. */
const MAX_PENDING = 32;
const MAX_PENDING_BYTES = 16 * MIB;
const RETRIED_STATUSES = [429, 502, 503, 504];
const RETRY_EVERY_MS = 1000;
const MAX_ATTEMPTS = 60;
const IN_FOLDER = /\.(?:pb|binpb|bin|json|jsonl|ndjson|csv|parquet)(?:\.gz)?$/i;

export interface Summary {
  files: number;
  requests: number;
  bytes: number;
  /** What was not OTLP already, by its format. */
  rows: Tally["rows"];
  /** When the oldest of those rows began. */
  earliest: string | null;
  /** Records that the server refused within requests that it took. */
  rejected: number;
  warnings: string[];
  /** Files and lines that were not imported. */
  errors: string[];
}

export interface Destination {
  url: string;
  token?: string | undefined;
  /** `file` counts from 1. */
  onProgress(file: number, summary: Summary): void;
}

/** Of a folder, every file below it that may hold data. */
export function filesAt(path: string): string[] {
  if (path === "-") return [path];
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new InputError(`There is no file ${path}.`);
  if (!stats.isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter(
    (name) => IN_FOLDER.test(name) && !/(?:^|[\\/])(?:\.|node_modules)/.test(name),
  );
  if (!names.length) throw new InputError(`${path} holds no .pb, .json, .jsonl, .csv or .parquet file.`);
  return names.sort().map((name) => join(path, name));
}

const isPacked = (file: string): boolean => /\.gz$/i.test(file);

function open(file: string): Readable {
  const stream = file === "-" ? process.stdin : createReadStream(file, { highWaterMark: MIB });
  // An error on either side reaches whoever reads the result.
  return isPacked(file) ? pipeline(stream, createGunzip(), () => {}) : stream;
}

/** Throws `InputError` when the fault is this request's, and another error when the next would fare no better. */
async function send(
  { url, token }: Destination,
  { kind, encoding, body }: FileRequest,
): Promise<{ rejected: number; message: string }> {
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

export async function sendFiles(files: string[], options: ImportOptions, destination: Destination): Promise<Summary> {
  const counts = { files: files.length, requests: 0, bytes: 0, rejected: 0 };
  const summary: Summary = { ...counts, rows: {}, earliest: null, warnings: [], errors: [] };
  const pending = new Set<Promise<void>>();
  let pendingBytes = 0;
  let earliestMs = Infinity;
  let fatal: unknown;

  async function sendOne({ request, fault }: Item, place: string): Promise<void> {
    try {
      if (!request) throw new InputError(fault);
      const { rejected, message } = await send(destination, request);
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
    const warnings = new Set<string>();
    const tally: Tally = { rows: summary.rows, earliestMs, warn: (warning) => warnings.add(`${file}: ${warning}`) };
    try {
      for await (const item of converted(
        itemsIn(stream, file === "-" || isPacked(file) ? undefined : file),
        options,
        tally,
      )) {
        if (fatal) break;
        const size = item.request?.body.length ?? 0;
        pendingBytes += size;
        const sending = sendOne(item, item.line ? `${file}:${item.line}` : file).then(() => {
          pending.delete(sending);
          pendingBytes -= size;
          destination.onProgress(index + 1, summary);
        });
        pending.add(sending);
        while (pending.size >= MAX_PENDING || pendingBytes > MAX_PENDING_BYTES) await Promise.race(pending);
      }
    } catch (error) {
      summary.errors.push(`${file}: ${messageOf(error)}`);
    }
    stream.destroy();
    summary.warnings.push(...warnings);
    earliestMs = tally.earliestMs;
    if (fatal) break;
  }
  await Promise.all(pending);
  if (fatal) throw fatal;
  return { ...summary, earliest: earliestMs === Infinity ? null : iso(earliestMs) };
}
