/** `signals queue build`: reports and evidence in, three files out. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../../schemas/errors.js";
import type { Queue, QueueRun } from "../../schemas/queue.js";
import { readEvidence } from "../evidence.js";
import { writeWhole } from "../files.js";
import { QUEUE_FILE } from "../paths.js";
import { problemOf, readReport } from "../reports/read.js";
import type { Report } from "../reports/report.js";
import { projectRedactor } from "../scrub.js";
import { buildQueue } from "./build.js";
import { type GateOptions, gate } from "./gate.js";
import { joinCases } from "./join.js";
import { renderMarkdown } from "./markdown.js";
import { renderPage } from "./page.js";
import { readQueue } from "./stored.js";

export interface WriteQueueOptions extends GateOptions {
  reports: string[];
  /** One for each report, one for all, or none. */
  exitCodes: number[];
  previous?: string | undefined;
  evidence: string;
  out: string;
  root: string;
  config?: string | undefined;
  onProgress(text: string): void;
}

export interface WrittenQueue {
  queue: Queue;
  page: string;
  notes: string[];
  /** Why reports could not be read. Each is a crashed run in the queue, so that the gate never sees an older one. */
  unreadable: string[];
}

export function writeQueue(options: WriteQueueOptions): WrittenQueue {
  const { reports: files, exitCodes, out, onProgress } = options;
  if (exitCodes.length > 1 && exitCodes.length !== files.length) {
    throw new InputError("Give --exit-code one code for all reports, or one for each in the same order.");
  }
  const root = resolve(options.root);
  const redactor = projectRedactor(options.config);
  const unreadable: string[] = [];
  const read = files.map((file): Report | undefined => {
    onProgress(`Reading ${file}`);
    try {
      return readReport(file, root);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      unreadable.push(error.message);
      return undefined;
    }
  });
  const reports = read.filter((report) => report !== undefined);
  const runs = files.map((file, index): QueueRun => {
    const report = read[index];
    if (!report) return { report: file, cases: 0, problem: "its report is missing or unreadable" };
    const cases = report.results.filter((result) => result.runs.length > 0).length;
    const problem =
      exitCodes.length > 1 ? problemOf(report, exitCodes[index]) : problemOf(report, exitCodes[0], reports);
    return { report: file, cases, problem };
  });

  const notes: string[] = [];
  const hasPrevious = options.previous !== undefined && existsSync(options.previous);
  if (options.previous && !hasPrevious) notes.push(`There is no ${options.previous}, so every failure is new.`);
  const previous = options.previous && hasPrevious ? readQueue(options.previous) : undefined;

  onProgress("Joining the evidence");
  const evidence = readEvidence(options.evidence);
  const cases = joinCases(reports, evidence);
  const [example] = cases;
  if (example && evidence.length && !cases.some((one) => one.runs[0]?.evidence)) {
    const names = JSON.stringify({ suite: example.suite, name: redactor.text(example.name) });
    notes.push(`No file in ${options.evidence} names a test of these reports, which have names such as ${names}.`);
  }
  onProgress(`Grouping ${cases.length} cases`);
  const queue = buildQueue({ cases, runs, previous, redactor, root, nowMs: options.nowMs });
  const result = gate(queue, options);
  const page = join(out, "queue.html");
  writeWhole(join(out, QUEUE_FILE), `${JSON.stringify(queue, null, 1)}\n`);
  writeWhole(page, renderPage(queue, result, options));
  writeWhole(join(out, "queue.md"), renderMarkdown(queue, result));
  return { queue, page, notes, unreadable };
}
