import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { listen } from "../../src/server/listen.js";
import { exportFiles, secondsOf } from "./measure.js";
import type { Workload } from "./workload.js";

const PATIENCE_MS = 30 * 60_000;
/** Rare enough that asking does not slow Phoenix down. */
const POLL_MS = 500;

/** Undefined until Phoenix is up. */
async function readableSpans(url: string): Promise<number | undefined> {
  const body = JSON.stringify({ query: "{ projects { edges { node { recordCount } } } }" });
  const request = { method: "POST", headers: { "content-type": "application/json" }, body };
  const response = await fetch(`${url}/graphql`, request).catch(() => undefined);
  const projects = (await response?.json())?.data.projects.edges;
  return projects?.reduce((sum, { node }) => sum + node.recordCount, 0);
}

/** Gives the seconds from the first byte sent until Phoenix counts every span. `python` has arize-phoenix installed. */
export async function runPhoenix(python: string, folder: string, workload: Workload): Promise<number> {
  const { url, close } = await listen("127.0.0.1", 0);
  await close();
  const data = join(folder, "phoenix");
  mkdirSync(data);
  const env = {
    PHOENIX_HOST: "127.0.0.1",
    PHOENIX_PORT: new URL(url).port,
    PHOENIX_WORKING_DIR: data,
    PHOENIX_TELEMETRY_ENABLED: "false",
    PHOENIX_ALLOW_EXTERNAL_RESOURCES: "false",
    PHOENIX_DISABLE_AGENT_ASSISTANT: "true",
    PHOENIX_ALLOWED_SANDBOX_PROVIDERS: "NONE",
  };
  const script = fileURLToPath(new URL("serve_phoenix.py", import.meta.url));
  const child = spawn(python, [script], {
    env,
    stdio: ["ignore", "ignore", "pipe"],
    timeout: PATIENCE_MS,
    killSignal: "SIGKILL",
  });
  const errors = text(child.stderr);
  const ended = once(child, "exit");
  async function untilItHolds(spans: number): Promise<void> {
    while ((await readableSpans(url)) !== spans) {
      if (child.exitCode !== null || child.killed) {
        throw new Error(`Phoenix stopped before it held ${spans} spans:\n${(await errors).slice(-2000)}`);
      }
      await sleep(POLL_MS);
    }
  }
  try {
    await untilItHolds(0);
    return await secondsOf(() => exportFiles(url, workload.files).then(() => untilItHolds(workload.spans)));
  } finally {
    child.kill("SIGKILL");
    await ended;
    rmSync(data, { recursive: true });
  }
}
