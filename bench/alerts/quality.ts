/** npx tsx bench/alerts/quality.ts [--scale 0.1] [--alone] [--plot FILE] [SCENARIO...]. Exits 1 if a target is missed. */
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { CONTESTANTS, type ContestantName } from "./contestants.js";
import { plotOf } from "./plot.js";
import { caught, doubling, type Result, type Score, SHIFTS, table, tablesOf } from "./report.js";
import { SCENARIOS, type Scenario } from "./scenarios.js";
import { delays, type Entry, falseAlarms, median, shareWithin, tune } from "./trials.js";

const TUNED = "small seasonal bursty wobble surge sampled storms drift".split(" ");
const STEADY_OR_SEASONAL = "small large seasonal smallSeasonal surge batch monday mondayWest weeklyJob".split(" ");

const { values, positionals } = parseArgs({
  options: { scale: { type: "string", default: "1" }, alone: { type: "boolean" }, plot: { type: "string" } },
  allowPositionals: true,
});
const NAMES = values.alone ? (["Signals"] as ContestantName[]) : (Object.keys(CONTESTANTS) as ContestantName[]);
const scaled = (count: number): number => Math.ceil(count * Number(values.scale));
const known = new Map<string, Scenario>(Object.entries(SCENARIOS));

function measure(name: string): Result {
  const scenario = known.get(name);
  if (!scenario) throw new Error(`There is no scenario "${name}". There are: ${[...known.keys()].join(", ")}.`);
  const entries: Entry[] = [
    ...NAMES.map((one) => ({ name: one, strictness: 1 })),
    ...(TUNED.includes(name) && !values.alone ? tune(NAMES, { scenario, count: scaled(40), seed: "tuning" }) : []),
  ];
  const alarms = falseAlarms(entries, { scenario, count: scaled(scenario.cold ? 1000 : 200), seed: "quiet" });
  const changes = SHIFTS.map((shift) => (rate: number) => rate * shift);
  const start = scenario.cold ? { fromHour: 2 * 24, toHour: 13 * 24 } : { fromHour: 0, toHour: 7 * 24 };
  const hours = delays(entries, { scenario, count: scaled(300), seed: "shift" }, { changes, ...start });
  const scores = entries.flatMap((entry, index): Score[] =>
    alarms[index] && hours[index] ? [{ name: entry.name, falseAlarms: alarms[index], delays: hours[index] }] : [],
  );
  console.error(`${name}: ${alarms[0]?.per90Days.toFixed(2)} false alarms; doublings: ${caught(hours[0]?.[1])}`);
  return { scenario: name, defaults: scores.slice(0, NAMES.length), tuned: scores.slice(NAMES.length) };
}

/** A jump from 0% to 50%, between the first hour and the end of the second day. */
function coldJump(perDay: number): number[] {
  const sample = {
    scenario: { about: `jump ${perDay}`, rate: 0, perDay, cold: true },
    count: scaled(400),
    seed: "jump",
  };
  const shifts = { changes: [() => 0.5], fromHour: 1, toHour: 48 };
  return delays([{ name: "Signals", strictness: 1 }], sample, shifts)[0]?.[0] ?? [];
}

function missesOf({ scenario, defaults: [own] }: Result): string[] {
  if (!own || known.get(scenario)?.cold) return [];
  const isSlow = shareWithin(doubling(own), 24) < 0.98 || median(doubling(own)) >= 6;
  return [
    ...(own.falseAlarms.per90Days > 1 ? [`${scenario}: more than one false alarm in 90 days`] : []),
    ...(STEADY_OR_SEASONAL.includes(scenario) && isSlow ? [`${scenario}: a doubling is caught too late`] : []),
  ];
}

const results = (positionals.length ? positionals : [...known.keys()]).map(measure);
const jumps = new Map([1000, 3000, 10_000, 100_000].map((perDay) => [perDay, coldJump(perDay)]));
const jumpRows = [...jumps].map(([perDay, hours]) => [
  perDay.toLocaleString("en-US"),
  `${Math.floor(100 * shareWithin(hours, 0.5))}%`,
  `${Math.round(60 * median(hours))} min`,
]);
const tables = { ...tablesOf(results), "0% to 50%": table(["Sessions a day", "Within 30 min", "Median"], jumpRows) };
for (const [title, body] of Object.entries(tables)) console.log(`### ${title}\n\n${body}\n`);
if (values.plot) writeFileSync(values.plot, plotOf(results));

const misses = results.flatMap(missesOf);
if (shareWithin(jumps.get(10_000) ?? [], 0.5) < 0.98) misses.push("a jump in the first two days is caught too late");
console.log(misses.length ? `Missed:\n${misses.join("\n")}` : "Every target is met.");
process.exitCode = misses.length ? 1 : 0;
