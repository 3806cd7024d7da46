import { rmSync } from "node:fs";
import pLimit from "p-limit";
import { InputError } from "../../schemas/errors.js";
import { EVIDENCE_FORMAT, type ReplayReport } from "../../schemas/evidence.js";
import { type DatasetFile, readDataset } from "../dataset.js";
import { writeEvidence } from "../evidence.js";
import { filesAt, portablePath, writeWhole } from "../files.js";
import { EVIDENCE_FOLDER, REPLAY_REPORT } from "../paths.js";
import { checkRunOptions, createCaseRunner, type RunOptions } from "./run-case.js";

const MAX_CONCURRENCY = 256;

export interface ReplayOptions extends RunOptions {
  /** Files, or folders of `.jsonl` files. */
  datasets: string[];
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

/** Runs every case against the agent, and writes the report and the evidence that `signals queue build` reads. */
export async function replay(options: ReplayOptions): Promise<ReplayReport> {
  const { runs = 1, concurrency = 4, report: reportFile = REPLAY_REPORT, evidence = EVIDENCE_FOLDER } = options;
  checkRunOptions(options);
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > MAX_CONCURRENCY) {
    throw new InputError(`concurrency must be from 1 to ${MAX_CONCURRENCY}.`);
  }
  const files = new Map(
    options.datasets.flatMap((path) => filesAt(path, ".jsonl")).map((file) => [portablePath(file), file]),
  );
  if (files.has(portablePath(reportFile)))
    throw new InputError(`The report would overwrite the dataset ${reportFile}.`);
  // If this replay stops half way, the last one's report must not pass for it.
  writeWhole(reportFile, "");
  rmSync(reportFile);
  const datasets = [...files.values()].map(readDataset);
  assertDistinct(datasets);
  const runners = await Promise.all(
    datasets.map(async (dataset) => ({ dataset, runner: await createCaseRunner(dataset, options) })),
  );

  const limit = pLimit(concurrency);
  const total = runs * datasets.flatMap(({ cases }) => cases).filter(({ skip }) => !skip).length;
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
  };
  writeWhole(reportFile, `${JSON.stringify(report, null, 1)}\n`);
  for (const result of report.cases) if (result.runs.length) writeEvidence(evidence, result);
  return report;
}
