import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN;
}

export const median = (values: number[]): number => quantile(values, 0.5);

export async function secondsOf(work: () => unknown): Promise<number> {
  const startMs = performance.now();
  await work();
  return (performance.now() - startMs) / 1000;
}

/** The median, with the range. */
export function spread(values: number[], unit: string, digits = 2): string {
  const [middle, least, most] = [median(values), Math.min(...values), Math.max(...values)].map((n) =>
    n.toFixed(digits),
  );
  return `${middle} ${unit} (${least} to ${most})`;
}

/** Linux only. */
export const peakMiB = (pid: number | undefined): number =>
  Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;

/** Sends one request as an exporter does: again after a pause, for as long as the answer is 503. */
export async function exportFile(url: string, file: string): Promise<void> {
  const request = { method: "POST", headers: { "content-type": "application/x-protobuf" }, body: await readFile(file) };
  for (;;) {
    const response = await fetch(`${url}/v1/traces`, request);
    const reply = await response.text();
    if (response.ok) return;
    if (response.status !== 503) throw new Error(`The export got ${response.status}: ${reply}`);
    await sleep(200);
  }
}

const EXPORTERS = 4;

export async function exportFiles(url: string, files: string[]): Promise<void> {
  await pLimit(EXPORTERS).map(files, (file) => exportFile(url, file));
}
