/** Prints the table in docs/releases.md: `npx tsx bench/canary/main.ts [TRIALS] [WORDS OF A ROW]`. */
import { count, percent } from "../../src/text/figures.js";
import { USUAL, type World } from "./traffic.js";
import { equalReleases, falsePasses, sessionsToWorse } from "./trials.js";

const WORLDS: Record<string, World> = {
  "As described": USUAL,
  "Independent sessions": { ...USUAL, returns: 0, stuck: 0 },
  "Each session is routed anew": { ...USUAL, isSticky: false },
  "Users repeat their outcome 9 times in 10": { ...USUAL, repeatsOutcome: 0.9 },
  "The share grows from 2% to 90%, with six outages": {
    ...USUAL,
    outagesPerDay: 6,
    shareAt: (step) => [0.02, 0.1, 0.25, 0.5][Math.floor(step / 31)] ?? 0.9,
  },
};

const [trials, only] = [Number(process.argv[2] ?? 200), process.argv[3] ?? ""];
const sessions = (value: number): string => (Number.isFinite(value) ? count(value) : "over a day");

console.log(
  "| Traffic | Equal: ever `worse` | Just over: ever `pass` | 2% to 6%: `worse` after | Equal: `pass` after |",
);
console.log("|---|---|---|---|---|");
for (const [name, world] of Object.entries(WORLDS).filter(([name]) => name.includes(only))) {
  const { falseWorse, sessionsToPass } = equalReleases(world, trials);
  const cells = [
    percent(falseWorse),
    percent(falsePasses(world, trials)),
    sessions(sessionsToWorse(world, trials)),
    sessions(sessionsToPass),
  ];
  console.log(`| ${name} | ${cells.join(" | ")} |`);
}
