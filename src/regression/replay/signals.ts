/** Finds the signal whose detector scores each case. */
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Redactor } from "../../collector/redaction/redactor.js";
import { compileCondition } from "../../detectors/compile.js";
import { createRunner, type Runner } from "../../detectors/judge/direct.js";
import { loadConfig } from "../../runtime/settings.js";
import type { Case } from "../../schemas/case.js";
import { InputError, messageOf } from "../../schemas/errors.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { DEFAULT_SIGNALS_FOLDER, loadSignalFiles } from "../../signal-files/read.js";
import type { DatasetFile } from "../dataset.js";
import { createScorer, type Scorer } from "./score.js";

export interface Check {
  signal: SignalDefinition | undefined;
  score: Scorer;
}

function usualFolders(dataset: string): string[] {
  const beside = join(dirname(dataset), "..", DEFAULT_SIGNALS_FOLDER);
  return [beside, DEFAULT_SIGNALS_FOLDER].filter((folder) => existsSync(folder)).slice(0, 1);
}

function assertDecidable({ name, expect, source }: Case, signal: SignalDefinition | undefined, file: string): void {
  if (source && !signal) {
    throw new InputError(`${file}: no signal file has the id "${source.signal}". Name its folder with --signals.`);
  }
  if (!signal?.detector && !signal?.replay.expect && !expect.rule && expect.output === undefined) {
    throw new InputError(
      `${file}: nothing can fail "${name}". Give it expect.rule, expect.output, or a source.signal with a detector.`,
    );
  }
  try {
    if (expect.rule) compileCondition(expect.rule);
  } catch (error) {
    throw new InputError(`${file}: expect.rule of "${name}": ${messageOf(error)}`);
  }
}

function runnerOf(signal: SignalDefinition, config: string | undefined): Promise<Runner> {
  // A job that replays only rules needs no judge's key.
  return createRunner(signal, signal.detector?.judge && loadConfig({ file: config, only: ["judge"] }).judge);
}

/** By case id. Every mistake shows here, before any agent runs. */
export async function loadChecks(
  { file, cases }: DatasetFile,
  { signals, config }: { signals?: string[] | undefined; config?: string | undefined },
  redactor: Redactor,
): Promise<Map<string, Check>> {
  const definitions = (await loadSignalFiles(signals ?? usualFolders(file))).map(({ definition }) => definition);
  const scorers = new Map<SignalDefinition | undefined, Scorer>();
  const checks = new Map<string, Check>();
  for (const one of cases.filter(({ skip }) => !skip)) {
    const signal = definitions.find(({ id }) => id === (one.source?.signal ?? one.suite));
    assertDecidable(one, signal, file);
    const score = scorers.get(signal) ?? createScorer(signal, signal && (await runnerOf(signal, config)), redactor);
    scorers.set(signal, score);
    checks.set(one.id, { signal, score });
  }
  return checks;
}
