/** Times `signals queue build` on 10,000 failures, and the gate against bare Node. Run `npm run build` first. */
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const STARTS = 21;
const folder = mkdtempSync(join(tmpdir(), "signals-bench-"));

/** The child reports its own CPU time, which a busy machine changes far less than the clock. */
writeFileSync(
  join(folder, "usage.cjs"),
  'process.on("exit", () => require("node:fs").writeSync(3, JSON.stringify(process.resourceUsage())));',
);
writeFileSync(join(folder, "empty.cjs"), "");

interface Cost {
  wallMs: number;
  cpuMs: number;
  peakMb: number;
}

function run(...args: string[]): Cost {
  const startMs = performance.now();
  const { status, output } = spawnSync(process.execPath, ["-r", "./usage.cjs", ...args], {
    cwd: folder,
    // Settings such as NODE_EXTRA_CA_CERTS slow bare Node down, which would flatter the ratio.
    env: {},
    stdio: ["ignore", "ignore", "inherit", "pipe"],
  });
  if (status !== 0 && status !== 1) throw new Error(`${args.join(" ")} ended with ${status}`);
  const usage = JSON.parse(String(output[3]));
  return {
    wallMs: performance.now() - startMs,
    cpuMs: (usage.userCPUTime + usage.systemCPUTime) / 1000,
    peakMb: usage.maxRSS / 1024,
  };
}

/** Failures of nine causes, each with an evidence file of about 1.5 kB. */
function writeRun(failures: number): void {
  mkdirSync(join(folder, ".artifacts/evidence"), { recursive: true });
  const assertionResults = Array.from({ length: failures }, (_, index) => {
    const text = (kind: string): string =>
      `The ${kind} about order ${index}, for pat${index}@shop-mail.com. `.repeat(8);
    const evidence = {
      suite: "a.test.ts",
      name: `case ${index}`,
      input: text("question"),
      output: text("answer"),
      baseline: text("reply"),
    };
    writeFileSync(join(folder, `.artifacts/evidence/${index}.json`), JSON.stringify(evidence));
    const message = `AssertionError: expected '${evidence.output}' to contain '${"abcdefghi"[index % 9]}'`;
    return { title: evidence.name, status: "failed", failureMessages: [message] };
  });
  writeFileSync(
    join(folder, "report.json"),
    JSON.stringify({ testResults: [{ name: "a.test.ts", assertionResults }] }),
  );
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

try {
  for (const failures of [40, 10_000]) {
    writeRun(failures);
    const { wallMs, cpuMs, peakMb } = run(CLI, "queue", "build", "--report", "report.json");
    const pageMb = (statSync(join(folder, "queue.html")).size / 1e6).toFixed(1);
    console.log(
      `build, ${failures} failures: ${wallMs.toFixed(0)} ms, ${cpuMs.toFixed(0)} ms of CPU, ${peakMb.toFixed(0)} MB of memory, a page of ${pageMb} MB`,
    );
    const pairs = Array.from({ length: STARTS }, () => ({ bare: run("empty.cjs"), gate: run(CLI, "queue", "gate") }));
    for (const unit of ["wallMs", "cpuMs"] as const) {
      const [bare, gate] = [median(pairs.map((pair) => pair.bare[unit])), median(pairs.map((pair) => pair.gate[unit]))];
      console.log(
        `  gate, ${unit}: ${gate.toFixed(0)} against ${bare.toFixed(0)} for bare Node, ${(gate / bare).toFixed(1)} times`,
      );
    }
  }
} finally {
  rmSync(folder, { recursive: true });
}
