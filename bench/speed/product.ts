/** Runs of the built `signals serve`, with default settings. */
import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, createClient } from "../../src/client/client.js";
import type { SignalDefinition } from "../../src/schemas/signal.js";
import { openEmbeddedWarehouse } from "../../src/warehouse/embedded.js";
import { spawnServer } from "../../test/support/cli.js";
import { signalOf } from "../../test/support/server.js";
import { TOOL_ERROR } from "../../test/support/traffic.js";
import { cpuSeconds, exportFiles, peakMiB, secondsOf } from "./measure.js";
import type { Workload } from "./workload.js";

export interface Product {
  url: string;
  api: Client;
  pid: number | undefined;
}

/** The server keeps its data under `folder`, which outlives it. */
export async function withProduct<Result>(
  { folder, signals = [], settings = "" }: { folder: string; signals?: SignalDefinition[]; settings?: string },
  use: (product: Product) => Promise<Result>,
): Promise<Result> {
  writeFileSync(join(folder, "signals.yaml"), settings);
  const { url, child, stop } = await spawnServer([], { cwd: folder });
  try {
    const api = createClient({ url });
    for (const signal of signals) await api.applySignal(signal);
    return await use({ url, api, pid: child.pid });
  } finally {
    await stop();
  }
}

export const dataOf = (folder: string): string => join(folder, ".signals");
export const clearData = (folder: string): void => rmSync(dataOf(folder), { recursive: true, force: true });

async function backfill(api: Client): Promise<void> {
  const { id } = await api.applySignal(signalOf({ id: "backfilled", detector: TOOL_ERROR }));
  for (let run = await api.startBackfill({ id }); run.state !== "done"; run = await api.getBackfill({ id })) {
    await sleep(20);
  }
}

export interface Ingestion {
  /** From the first byte sent to the last verdict readable. */
  seconds: number;
  cpuSeconds: number;
  peakMiB: number;
  backfillSeconds: number;
}

export function ingest(folder: string, workload: Workload): Promise<Ingestion> {
  clearData(folder);
  return withProduct({ folder, signals: workload.signals }, async ({ url, api, pid }) => {
    const cpuBefore = cpuSeconds(pid);
    const seconds = await secondsOf(() => exportFiles(url, workload.files).then(() => api.flush()));
    const cpu = cpuSeconds(pid) - cpuBefore;
    await workload.check(api);
    const peak = peakMiB(pid);
    const backfillSeconds = await secondsOf(() => backfill(api));
    const { sessions } = await api.getSignal({ id: "backfilled" });
    if (sessions.evaluated !== workload.sessions) throw new Error(`The backfill evaluated ${sessions.evaluated}.`);
    return { seconds, cpuSeconds: cpu, peakMiB: peak, backfillSeconds };
  });
}

/** The warehouse's live parts once merged, and the signal store. The server must have stopped. */
export async function bytesOnDisk(folder: string, { withStore = true } = {}): Promise<number> {
  const data = dataOf(folder);
  const warehouse = await openEmbeddedWarehouse(join(data, "warehouse"));
  try {
    for (const table of ["pieces", "traces", "members", "changes", "texts", "facts", "evidence", "places"])
      await warehouse.command(`OPTIMIZE TABLE ${table} FINAL`);
    const parts = await warehouse.select<{ bytes: number }>(
      "SELECT bytes_on_disk AS bytes FROM system.parts WHERE active",
    );
    const files = readdirSync(data).filter((name) => withStore && name.startsWith("store."));
    const sizes = [...parts.map((part) => part.bytes), ...files.map((name) => statSync(join(data, name)).size)];
    return sizes.reduce((sum, size) => sum + size);
  } finally {
    await warehouse.close();
  }
}
