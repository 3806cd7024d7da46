import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Logger } from "pino";
import { startJobs } from "../runtime/jobs.js";
import { Config } from "../schemas/config/index.js";
import { SECOND_MS } from "../schemas/time.js";
import { createCloser } from "../server/closer.js";
import { listen } from "../server/listen.js";
import { type RunningServer, startServer } from "../server/server.js";
import { type PlayOptions, playStory, type Sent, sendTraffic } from "./play.js";
import { SEED } from "./story.js";
import { Traffic } from "./traffic.js";

const HOST = "127.0.0.1";
const USUAL_PORT = 4318;
const TRICKLE_EVERY_MS = 20 * SECOND_MS;

export interface DemoOptions extends Pick<PlayOptions, "onProgress" | "signal"> {
  /** Without it: the usual one, where the other commands look, or any if that is taken. */
  port?: number | undefined;
  log: Logger;
}

export interface Demo extends RunningServer {
  sent: Sent;
  /** When the story ends. */
  endMs: number;
}

async function choosePort(wanted: number | undefined): Promise<number> {
  const probe = await (wanted === undefined
    ? listen(HOST, USUAL_PORT).catch(() => listen(HOST, 0))
    : listen(HOST, wanted));
  await probe.close();
  return Number(probe.url.split(":").at(-1));
}

/** A server with the story in it, in a temporary folder. It reads none of the user's settings, so it pages nobody. */
export async function startDemo({ port, log, onProgress, signal }: DemoOptions): Promise<Demo> {
  const closer = createCloser();
  try {
    const dataDir = mkdtempSync(join(tmpdir(), "signals-demo-"));
    closer.add(() => rmSync(dataDir, { recursive: true, force: true }));
    const config = Config.parse({ attributes: { cohorts: ["customer.plan"] } });
    const options = { config, dataDir, log, host: HOST, port: await choosePort(port), grpcPort: null };
    const traffic = new Traffic({ endMs: Date.now(), seed: SEED });
    const sent = await playStory({ traffic, server: options, onProgress, signal });

    const server = await startServer(options);
    closer.add(server.close);
    // Were the traffic to stop, every signal would soon report that it has gone blind.
    const trickle = async (): Promise<void> => {
      for await (const request of traffic.requests(Date.now())) await sendTraffic(server.url, request);
    };
    closer.add(startJobs([{ name: "demo traffic", role: "collector", everyMs: TRICKLE_EVERY_MS, run: trickle }], log));
    return { ...server, sent, endMs: traffic.endMs, close: closer.close };
  } catch (error) {
    await closer.close();
    throw error;
  }
}
