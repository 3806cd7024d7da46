import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { text } from "node:stream/consumers";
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

/**
 * Sends one request as an exporter does: again after a pause, for as long as the answer is 503. The sender shares the
 * cores with the server, and `fetch` would take four times as much of them.
 */
export async function exportFile(url: string, file: string): Promise<void> {
  const body = readFileSync(file);
  // A kept connection can be closed by the server just as it is used again.
  const options = { agent: false, method: "POST", headers: { "content-type": "application/x-protobuf" } };
  for (;;) {
    const [response] = await once(request(`${url}/v1/traces`, options).end(body), "response");
    const reply = await text(response);
    if (response.statusCode === 200) return;
    if (response.statusCode !== 503) throw new Error(`The export got ${response.statusCode}: ${reply}`);
    await sleep(200);
  }
}

const EXPORTERS = 4;

export async function exportFiles(url: string, files: string[]): Promise<void> {
  await pLimit(EXPORTERS).map(files, (file) => exportFile(url, file));
}

const TICKS_PER_SECOND = 100;

/** With its children, living and ended: PostgreSQL has one for each connection. Linux only. */
export function cpuSeconds(pid: number | undefined): number {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
    const own = fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
    return children.reduce((sum, child) => sum + cpuSeconds(Number(child)), own);
  } catch {
    return 0;
  }
}
