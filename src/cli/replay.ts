import { constants } from "node:os";
import { passCountOf, statusOf } from "../regression/pass-rate.js";
import { REPLAY_REPORT } from "../regression/paths.js";
import { shellWord, shortId } from "../regression/queue/wording.js";
import { discardReport, type ReplayOptions, replay } from "../regression/replay/replay.js";
import type { CaseResult } from "../regression/replay/run-case.js";
import { InputError } from "../schemas/errors.js";
import { Duration, durationMs } from "../schemas/time.js";
import { counted, percent } from "../text/figures.js";
import { type Cell, clip, print, printReply, printTable, showProgress } from "./output.js";

const MAX_ROWS = 30;

type ReplayFlags = Omit<ReplayOptions, "datasets"> & {
  case?: string[];
  timeout: string;
  report: string;
  json?: boolean;
};

function verdictOf({ runs, status }: CaseResult): "passed" | "failed" | "flaky" | "inconclusive" | "skipped" {
  if (!status) return "skipped";
  return runs.every((run) => run.status === "inconclusive") ? "inconclusive" : statusOf(passCountOf(runs));
}

function rowOf(result: CaseResult): Cell[] {
  const verdict = verdictOf(result);
  const failure = result.runs.findLast((run) => run.failure)?.failure;
  return [
    { text: verdict, style: verdict === "failed" ? "red" : "yellow" },
    `${passCountOf(result.runs).passes}/${result.runs.length}${result.minPassRate ? ` (needs ${percent(result.minPassRate)})` : ""}`,
    shortId(result.caseId),
    clip(result.name, 50),
    clip(`${failure?.errorClass}: ${failure?.message}`, 140),
  ];
}

export async function runReplay(datasets: string[], flags: ReplayFlags): Promise<void> {
  discardReport(flags.report, datasets);
  if (!Duration.safeParse(flags.timeout).success)
    throw new InputError("Give --timeout a duration with a unit, such as 30s.");
  // Leaving through `exit` stops the agents that are still running.
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.on(name, () => process.exit(128 + constants.signals[name]));
  const onProgress = (done: number, total: number): void => showProgress(`Replaying: ${done} of ${total} runs`);
  const report = await replay({
    ...flags,
    datasets,
    cases: flags.case,
    timeoutMs: durationMs(flags.timeout),
    onProgress,
  });
  showProgress("");
  const verdicts = report.cases.map(verdictOf);
  const failed = report.cases.filter(({ status }) => status === "failed");
  const goodEnough = report.cases.filter(({ status }, index) => status === "passed" && verdicts[index] === "flaky");
  const bad = [...failed, ...goodEnough];
  if (failed.length || !report.cases.some(({ status }) => status)) process.exitCode = 1;
  printReply(flags, report, () => {
    printTable(bad.slice(0, MAX_ROWS).map(rowOf));
    if (bad.length > MAX_ROWS) print(`and ${bad.length - MAX_ROWS} more`);
    const tallies = ["passed", "failed", "flaky", "inconclusive", "skipped"]
      .map((verdict) => ({ verdict, count: verdicts.filter((one) => one === verdict).length }))
      .filter(({ verdict, count }) => count > 0 || verdict === "passed")
      .map(({ verdict, count }) => {
        const isNoted = verdict === "flaky" && goodEnough.length > 0;
        return `${count} ${verdict}${isNoted ? ` (${goodEnough.length} within minPassRate)` : ""}`;
      });
    print({
      text: `${counted(verdicts.length, "case")}: ${tallies.join(", ")}.`,
      style: process.exitCode ? "red" : "green",
    });
    if (report.leftOut) {
      for (const one of failed.slice(0, MAX_ROWS))
        print("\n", { text: clip(one.name, 100), style: "bold" }, `\n${one.output ?? "No answer."}`);
      return print({
        text: `Left out ${counted(report.leftOut, "case")}, so the gate does not pass on this report.`,
        style: "dim",
      });
    }
    print({
      text: `Next: signals queue build${flags.report === REPLAY_REPORT ? "" : ` --report ${shellWord(flags.report)}`}`,
      style: "dim",
    });
  });
}
