/** npx tsx bench/alerts/stories-main.ts [--scale 0.1] [--held-out] [STORY...]. Exits 1 if a target is missed. */
import { parseArgs } from "node:util";
import { HELD_OUT } from "./held-out.js";
import { STORIES } from "./real-traffic.js";
import { table } from "./report.js";
import type { Story } from "./stories.js";
import { catches, falsePages } from "./story-trials.js";
import { median } from "./trials.js";

const { values, positionals } = parseArgs({
  options: { scale: { type: "string", default: "1" }, "held-out": { type: "boolean" } },
  allowPositionals: true,
});
const scaled = (count: number): number => Math.ceil(count * Number(values.scale));
const known = new Map<string, Story>(Object.entries(values["held-out"] ? HELD_OUT : STORIES));

function measureQuiet(story: Story): { result: string; isMet: boolean } {
  const { per90Days, standardError } = falsePages({ story, count: scaled(100), seed: "quiet" });
  const result = `${per90Days.toFixed(2)} ± ${standardError.toFixed(2)} false pages`;
  return { result, isMet: per90Days <= (story.target?.pages ?? Infinity) };
}

function measureTrouble(story: Story): { result: string; isMet: boolean } {
  const trials = catches({ story, count: scaled(200), seed: "shift" });
  const shareOf = (count: number): string => `${Math.floor((100 * count) / trials.length)}%`;
  const caught = trials.filter(({ incidents }) => incidents.length).length;
  const hours = median(trials.map((trial) => trial.hours));
  const delay = hours === Infinity ? "" : hours > 48 ? `, ${(hours / 24).toFixed(0)} days` : `, ${hours.toFixed(1)} h`;
  const bySlice = trials.filter(({ incidents }) => incidents[0]?.slice).length;
  const byCreep = trials.filter(({ incidents }) => incidents.some(({ cause }) => cause === "creep")).length;
  const how = `${bySlice ? `; ${shareOf(bySlice)} by the slice` : ""}${byCreep ? `; ${shareOf(byCreep)} as a creep` : ""}`;
  const { caught: least = 0, medianHours = Infinity } = story.target ?? {};
  return { result: `${shareOf(caught)}${delay}${how}`, isMet: caught / trials.length >= least && hours <= medianHours };
}

const rows = (positionals.length ? positionals : [...known.keys()]).map((name) => {
  const story = known.get(name);
  if (!story) throw new Error(`There is no story "${name}". There are: ${[...known.keys()].join(", ")}.`);
  const measured = (story.withinDays ? measureTrouble : measureQuiet)(story);
  console.error(`${name}: ${measured.result}`);
  return { name, about: story.about, ...measured };
});
console.log(
  table(
    ["Scenario", "Traffic", "Result"],
    rows.map(({ name, about, result }) => [name, about, result]),
  ),
);
const missed = rows.filter((row) => !row.isMet).map((row) => row.name);
if (missed.length) console.log(`\nMissed: ${missed.join(", ")}`);
process.exitCode = missed.length ? 1 : 0;
