/** Tells the story to a real server, whose clock follows the traffic so that each thing happens at its own time. */

import { createClient } from "../client/client.js";
import { examplePath } from "../runtime/package.js";
import { DAY_MS } from "../schemas/time.js";
import { type ServerOptions, startServer } from "../server/server.js";
import { loadSignalFiles } from "../signal-files/read.js";
import { BAD_RELEASE, FIX, RELAPSE, STORY_MS, SURGE } from "./story.js";
import type { Traffic, TrafficRequest } from "./traffic.js";

/** A live server evaluates all the time. The demo does so only at these ages, so a page can come later than it would. */
const CHECKPOINTS = [FIX.ageMs, SURGE.toAgeMs, RELAPSE.ageMs - DAY_MS, 0];

const CASES = 5;

export async function sendTraffic(url: string, { body }: TrafficRequest): Promise<void> {
  const headers = { "content-type": "application/json" };
  const response = await fetch(`${url}/v1/traces`, { method: "POST", headers, body });
  const reply = await response.text();
  if (!response.ok) throw new Error(`The collector answered ${response.status}: ${reply}`);
}

export interface Sent {
  sessions: number;
  spans: number;
}

export interface PlayOptions {
  traffic: Traffic;
  server: ServerOptions;
  onProgress(day: number, sent: Sent): void;
  signal: AbortSignal;
}

/** Leaves the story in the data folder, and the server closed. */
export async function playStory({ traffic, server: options, onProgress, signal }: PlayOptions): Promise<Sent> {
  const { endMs } = traffic;
  let nowMs = endMs - STORY_MS;
  const files = await loadSignalFiles([examplePath("starter/signals"), examplePath("support-agent/signals")]);
  const signals = files.map(({ definition }) => definition);
  const server = await startServer({ ...options, signals, now: () => nowMs, jobs: false });
  const api = createClient({ url: server.url, actor: "demo" });
  const sent = { sessions: 0, spans: 0 };
  try {
    for (const ageMs of CHECKPOINTS) {
      nowMs = endMs - ageMs;
      for await (const request of traffic.requests(nowMs)) {
        signal.throwIfAborted();
        await sendTraffic(server.url, request);
        sent.sessions += request.sessions;
        sent.spans += request.spans;
        onProgress(request.day, sent);
      }
      await api.flush();
      if (ageMs === FIX.ageMs) {
        await api.resolveSignal({ id: FIX.signalId, release: FIX.release, note: "The prompt now forbids polling." });
      }
    }
    for (const { signalId } of [FIX, BAD_RELEASE]) await api.promoteCases({ id: signalId, limit: CASES });
    // The story's clock has jumped two weeks, which would put retention on hold.
    await api.trustClock({});
    return sent;
  } finally {
    await server.close();
  }
}
