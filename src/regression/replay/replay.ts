import { rmSync } from "node:fs";
import { dirname } from "node:path";
import pLimit from "p-limit";
import type { Case } from "../../schemas/case.js";
import { InputError } from "../../schemas/errors.js";
import { EVIDENCE_FORMAT, type ReplayReport } from "../../schemas/evidence.js";
import { type DatasetFile, readDataset } from "../dataset.js";
import { writeEvidence } from "../evidence.js";
import { filesAt, portablePath, writeWhole } from "../files.js";
import { EVIDENCE_FOLDER, REPLAY_REPORT } from "../paths.js";
import { pick } from "../pick.js";
import { checkRunOptions, createCaseRunner, type RunOptions } from "./run-case.js";

const MAX_CONCURRENCY = 256;

export interface ReplayOptions extends RunOptions {
  /** Files, or folders of `.jsonl` files. */
  datasets: string[];
  /** Only these cases, each by its name, its id or the start of its id. The gate does not pass on such a report. */
  cases?: string[] | undefined;
  /** How many runs go at once. The default is 4. */
  concurrency?: number | undefined;
  /** The default is `.artifacts/replay.json`. */
  report?: string | undefined;
  /** The default is `.artifacts/evidence`. */
  evidence?: string | undefined;
  onProgress?: ((done: number, total: number) => void) | undefined;
}

function assertDistinct(datasets: DatasetFile[]): void {
  const fileOfId = new Map<string, string>();
  for (const { file, cases } of datasets) {
    for (const { id, name } of cases) {
      if (fileOfId.has(id)) throw new InputError(`"${name}" is in both ${fileOfId.get(id)} and ${file}. Remove one.`);
      fileOfId.set(id, file);
    }
  }
  if (fileOfId.size === 0) throw new InputError("There is no case to replay. `signals promote` adds some.");
}

const runnable = (datasets: DatasetFile[]): Case[] =>
  datasets.flatMap(({ cases }) => cases).filter(({ skip }) => !skip);

/** A name stands for every case that has it. */
function narrowed(datasets: DatasetFile[], typed: string[]): DatasetFile[] {
  const all = datasets.flatMap(({ cases }) => cases);
  const chosen = typed.flatMap((one) => {
    const named = all.filter(({ name }) => name === one);
    return named.length ? named : pick(all, one, "case", ({ id, name }) => [id, name]);
  });
  const skipped = chosen.find(({ skip }) => skip);
  if (skipped) throw new InputError(`"${skipped.name}" is skipped (${skipped.skip}). Remove its skip to replay it.`);
  return datasets.map((dataset) => ({ ...dataset, cases: dataset.cases.filter((one) => chosen.includes(one)) }));
}

export function discardReport(file: string, datasets: string[]): void {
  const places = datasets.map(portablePath);
  const isDataset =
    places.includes(portablePath(file)) || (/\.jsonl$/i.test(file) && places.includes(portablePath(dirname(file))));
  if (isDataset) throw new InputError(`The report would overwrite the dataset ${file}.`);
  // Writing first finds a place that cannot be written before any agent runs.
  writeWhole(file, "");
  rmSync(file);
}

/** Runs every case against the agent, and writes the report and the evidence that `signals queue build` reads. */
export async function replay(options: ReplayOptions): Promise<ReplayReport> {
  const { runs = 1, concurrency = 4, report: reportFile = REPLAY_REPORT, evidence = EVIDENCE_FOLDER } = options;
  // However this replay ends, the last one's report must not pass for it.
  discardReport(reportFile, options.datasets);
  checkRunOptions(options);
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > MAX_CONCURRENCY) {
    throw new InputError(`concurrency must be from 1 to ${MAX_CONCURRENCY}.`);
  }
  const files = new Map(
    options.datasets.flatMap((path) => filesAt(path, ".jsonl")).map((file) => [portablePath(file), file]),
  );
  const whole = [...files.values()].map(readDataset);
  assertDistinct(whole);
  const datasets = options.cases?.length ? narrowed(whole, options.cases) : whole;
  const runners = await Promise.all(
    datasets.map(async (dataset) => ({ dataset, runner: await createCaseRunner(dataset, options) })),
  );

  const limit = pLimit(concurrency);
  const total = runs * runnable(datasets).length;
  let done = 0;
  options.onProgress?.(done, total);
  const results = runners.flatMap(({ dataset, runner }) =>
    dataset.cases.map(async (subject) => {
      const own = Array.from({ length: subject.skip ? 0 : runs }, (_, index) =>
        limit(runner.run, subject, index + 1).finally(() => options.onProgress?.(++done, total)),
      );
      return runner.resultOf(subject, await Promise.all(own));
    }),
  );
  const report: ReplayReport = {
    format: EVIDENCE_FORMAT,
    kind: "signals-replay",
    datasets: datasets.map(({ file, version }) => ({ file: portablePath(file), version })),
    cases: await Promise.all(results),
    leftOut: runnable(whole).length - runnable(datasets).length || undefined,
  };
  writeWhole(reportFile, `${JSON.stringify(report, null, 1)}\n`);
  for (const result of report.cases) if (result.runs.length) writeEvidence(evidence, result);
  return report;
}
