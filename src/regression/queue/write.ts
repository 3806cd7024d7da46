/**
 * `signals queue build`: reports and evidence in, three files out.
 *
 * The gate must never take an older queue for this build's. So the queue that is there is marked as a bad run before
 * anything else happens, and only a build that reaches its end replaces it. Whatever the build cannot read is a bad run
 * too. The marked queue keeps its cases, so that it can still be reviewed and compared with.
 */
import { existsSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, resolve } from "node:path";
import { sha256 } from "../../schemas/case-id.js";
import { InputError } from "../../schemas/errors.js";
import type { Queue, QueueRun } from "../../schemas/queue.js";
import { readEvidence } from "../evidence.js";
import { REPLAY_REPORT } from "../paths.js";
import { readReport } from "../reports/read.js";
import { projectRedactor } from "../scrub.js";
import { buildQueue } from "./build.js";
import { runsOf } from "./completeness.js";
import type { GateResult } from "./gate.js";
import { joinCases } from "./join.js";
import { gateOptions, type QueueFiles, readQueue, writeQueueJson } from "./stored.js";
import { viewFiles, writeViews } from "./views.js";

export interface WriteQueueOptions {
  files: QueueFiles;
  reports: string[];
  /** One for each report, one for all, or none. */
  exitCodes: number[];
  previous?: string | undefined;
  evidence: string;
  root: string;
  config?: string | undefined;
  onProgress(text: string): void;
}

export interface WrittenQueue {
  queue: Queue;
  result: GateResult;
  notes: string[];
  /** Why files could not be read. */
  unreadable: string[];
}

const UNFINISHED: QueueRun = {
  report: "queue build",
  cases: 0,
  problem: "the last build did not finish, so these cases are those of an earlier one",
};
const MAX_NAMED_FILES = 10;

const placeOf = (queueFile: string): string => sha256(`${hostname()} ${resolve(queueFile)}`).slice(0, 12);

function attempt<Value>(read: () => Value, onFault: (error: InputError) => void): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    onFault(error);
    return undefined;
  }
}

/** Nothing was run here, and the queue comes from elsewhere: it is a reviewer's download, and there is nothing to build. */
export function isOnlyDownload(queueFile: string): boolean {
  if (existsSync(dirname(REPLAY_REPORT))) return false;
  const queue = attempt(
    () => readQueue(queueFile),
    () => {},
  );
  return queue !== undefined && queue.builtIn !== placeOf(queueFile);
}

/** Makes the gate block on the queue that is there, and gives that queue. One that cannot be read blocks as it is. */
export function markUnfinished(queueFile: string): Queue | undefined {
  for (const view of Object.values(viewFiles(queueFile))) if (existsSync(view)) rmSync(view);
  const old = attempt(
    () => readQueue(queueFile),
    () => {},
  );
  if (!old) return undefined;
  const marked = { ...old, runs: [UNFINISHED, ...old.runs.filter(({ problem }) => problem !== UNFINISHED.problem)] };
  writeQueueJson(queueFile, marked);
  return marked;
}

function queueFrom(options: WriteQueueOptions, marked: Queue | undefined): Omit<WrittenQueue, "result"> {
  const { exitCodes, onProgress } = options;
  if (exitCodes.length > 1 && exitCodes.length !== options.reports.length) {
    throw new InputError("Give --exit-code one code for all reports, or one for each in the same order.");
  }
  const root = resolve(options.root);
  const redactor = projectRedactor(options.config);
  const notes: string[] = [];
  const unreadable: string[] = [];
  const faults: QueueRun[] = [];
  function onFault(file: string, error: InputError): void {
    if (faults.length >= MAX_NAMED_FILES) return;
    unreadable.push(error.message);
    faults.push({ report: file, cases: 0, problem: "it could not be read; mend or delete it" });
  }

  const reports = options.reports.map((file) => {
    onProgress(`Reading ${file}`);
    return {
      file,
      report: attempt(
        () => readReport(file, root),
        (error) => unreadable.push(error.message),
      ),
    };
  });
  const readable = reports.flatMap(({ report }) => report ?? []);
  const { previous: previousFile = "" } = options;
  if (previousFile && !existsSync(previousFile)) notes.push(`There is no ${previousFile}, so every failure is new.`);
  const previous = existsSync(previousFile)
    ? attempt(
        () => readQueue(previousFile),
        (error) => onFault(previousFile, error),
      )
    : undefined;
  const runs = runsOf({ reports, exitCodes, previous, redactor });
  if (marked && readable.length === 0) {
    const earlier = marked.runs.filter(({ cases }) => cases > 0);
    return { queue: { ...marked, runs: [...runs, UNFINISHED, ...earlier] }, notes, unreadable };
  }

  onProgress("Joining the evidence");
  const evidence = readEvidence(options.evidence, onFault);
  const cases = joinCases(readable, evidence);
  const [example] = cases;
  if (example && evidence.length && !cases.some((one) => one.evidence)) {
    const names = JSON.stringify({ suite: example.suite, name: redactor.text(example.name) });
    notes.push(`No file in ${options.evidence} names a test of these reports, which have names such as ${names}.`);
  }
  onProgress(`Grouping ${cases.length} cases`);
  const buildHash = readable
    .map(({ hash }) => hash)
    .sort()
    .join();
  const queue = buildQueue({
    cases,
    runs: [...runs, ...faults],
    previous,
    redactor,
    root,
    buildHash,
    nowMs: Date.now(),
  });
  return { queue: { ...queue, builtIn: placeOf(options.files.queue) }, notes, unreadable };
}

export function writeQueue(options: WriteQueueOptions): WrittenQueue {
  const { files } = options;
  const built = queueFrom(options, markUnfinished(files.queue));
  writeQueueJson(files.queue, built.queue);
  return { ...built, result: writeViews(files.queue, built.queue, gateOptions(files)) };
}
