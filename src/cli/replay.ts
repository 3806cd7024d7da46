import { constants } from "node:os";
import { REPLAY_REPORT } from "../regression/paths.js";
import { shellWord } from "../regression/queue/wording.js";
import { type ReplayOptions, replay } from "../regression/replay/replay.js";
import type { CaseResult } from "../regression/replay/run-case.js";
import { InputError } from "../schemas/errors.js";
import { Duration, durationMs } from "../schemas/time.js";
import { counted } from "../text/figures.js";
import { type Cell, clip, print, printReply, printTable, showProgress } from "./output.js";

const MAX_ROWS = 30;

type ReplayFlags = Omit<ReplayOptions, "datasets"> & { timeout: string; report: string; json?: boolean };

function verdictOf({ runs, status }: CaseResult): "passed" | "failed" | "flaky" | "inconclusive" | "skipped" {
  if (!status) return "skipped";
  if (status === "passed") return status;
  if (runs.some((run) => run.status === "passed")) return "flaky";
  return runs.every((run) => run.status === "inconclusive") ? "inconclusive" : "failed";
}

function rowOf(result: CaseResult): Cell[] {
  const verdict = verdictOf(result);
  const failure = result.runs.findLast((run) => run.failure)?.failure;
  return [
    { text: verdict, style: verdict === "failed" ? "red" : "yellow" },
    `${result.runs.filter(({ status }) => status === "passed").length}/${result.runs.length}`,
    clip(result.name, 50),
    clip(`${failure?.errorClass}: ${failure?.message}`, 140),
  ];
}

export async function runReplay(datasets: string[], flags: ReplayFlags): Promise<void> {
  if (!Duration.safeParse(flags.timeout).success)
    throw new InputError("Give --timeout a duration with a unit, such as 30s.");
  // Leaving through `exit` stops the agents that are still running.
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.on(name, () => process.exit(128 + constants.signals[name]));
  const onProgress = (done: number, total: number): void => showProgress(`Replaying: ${done} of ${total} runs`);
  const report = await replay({ ...flags, datasets, timeoutMs: durationMs(flags.timeout), onProgress });
  showProgress("");
  const verdicts = report.cases.map(verdictOf);
  const bad = report.cases.filter(({ status }) => status === "failed");
  if (bad.length || !verdicts.includes("passed")) process.exitCode = 1;
  printReply(flags, report, () => {
    printTable(bad.slice(0, MAX_ROWS).map(rowOf));
    if (bad.length > MAX_ROWS) print(`and ${bad.length - MAX_ROWS} more`);
    const tallies = ["passed", "failed", "flaky", "inconclusive", "skipped"]
      .map((verdict) => ({ verdict, count: verdicts.filter((one) => one === verdict).length }))
      .filter(({ verdict, count }) => count > 0 || verdict === "passed")
      .map(({ verdict, count }) => `${count} ${verdict}`);
    print({
      text: `${counted(verdicts.length, "case")}: ${tallies.join(", ")}.`,
      style: process.exitCode ? "red" : "green",
    });
    print({
      text: `Next: signals queue build${flags.report === REPLAY_REPORT ? "" : ` --report ${shellWord(flags.report)}`}`,
      style: "dim",
    });
  });
}
