/** The results as Markdown tables. */
import type { ContestantName } from "./contestants.js";
import { type FalseAlarms, median, shareWithin } from "./trials.js";

export const SHIFTS = [1.5, 2, 5];

export interface Score {
  name: ContestantName;
  falseAlarms: FalseAlarms;
  /** For each of `SHIFTS`. */
  delays: number[][];
}

export interface Result {
  scenario: string;
  defaults: Score[];
  /** Empty where the rules were not tuned. */
  tuned: Score[];
}

export function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n");
}

export const doubling = (score: Score): number[] => score.delays[SHIFTS.indexOf(2)] ?? [];

export function caught(hours: number[] = []): string {
  if (!hours.length) return "always firing";
  const middle = median(hours);
  const share = `${Math.floor(100 * shareWithin(hours, 24))}%`;
  return middle === Infinity ? share : `${share}, ${middle.toFixed(middle < 1 ? 2 : 1)} h`;
}

const alarms = ({ falseAlarms: { per90Days } }: Score): string => per90Days.toFixed(per90Days < 10 ? 2 : 0);

function byContestant(results: Result[], setting: "defaults" | "tuned", cell: (score: Score) => string): string {
  const shown = results.filter((result) => result[setting].length);
  const names = shown[0]?.[setting].map((score) => score.name) ?? [];
  return table(
    ["Scenario", ...names],
    shown.map((result) => [result.scenario, ...result[setting].map(cell)]),
  );
}

export function tablesOf(results: Result[]): Record<string, string> {
  const own = results.flatMap(({ scenario, defaults: [score] }) => {
    if (!score) return [];
    return [
      [scenario, `${alarms(score)} ± ${score.falseAlarms.standardError.toFixed(2)}`, ...score.delays.map(caught)],
    ];
  });
  const atShift = (shift: number): string =>
    byContestant(results, "tuned", (score) => caught(score.delays[SHIFTS.indexOf(shift)]));
  return {
    "Signals at its defaults": table(["Scenario", "False alarms", ...SHIFTS.map((shift) => `×${shift}`)], own),
    "Defaults: false alarms; a doubling": byContestant(
      results,
      "defaults",
      (score) => `**${alarms(score)}**; ${caught(doubling(score))}`,
    ),
    "Tuned: false alarms; a doubling": byContestant(
      results,
      "tuned",
      (score) => `**${alarms(score)}**; ${caught(doubling(score))}`,
    ),
    "Tuned: ×1.5": atShift(1.5),
    "Tuned: ×5": atShift(5),
  };
}
