import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLI } from "../../test/support/cli.js";
import { median, secondsOf } from "./measure.js";

const RUNS = 31;

const COMMANDS = {
  "bare Node": ["-e", ""],
  "signals --help": [CLI, "--help"],
  "signals queue gate": [CLI, "queue", "gate"],
};

/** The median seconds of each command. They take turns, so that a slow spell costs all alike. */
export async function runStartUp(folder: string): Promise<Map<string, number>> {
  // A variable such as NODE_EXTRA_CA_CERTS slows every start alike, which would flatter the ratio.
  const node = (args: string[]): unknown => execFileSync(process.execPath, args, { cwd: folder, env: {} });
  const cases = Array.from({ length: 40 }, (_, index) => `<testcase classname="suite" name="case ${index}"/>`);
  writeFileSync(join(folder, "report.xml"), `<testsuite name="suite" tests="40">${cases.join("")}</testsuite>`);
  node([CLI, "queue", "build", "--report", "report.xml"]);
  const times = Object.entries(COMMANDS).map(([name, args]) => ({ name, args, seconds: [] as number[] }));
  for (let run = 0; run < RUNS; run++) {
    for (const { args, seconds } of times) seconds.push(await secondsOf(() => node(args)));
  }
  return new Map(times.map(({ name, seconds }) => [name, median(seconds)]));
}
