import { once } from "node:events";
import { createClient } from "../client/client.js";
import { startDemo } from "../demo/demo.js";
import { readOutcome } from "../demo/outcome.js";
import { STORY_MS } from "../demo/story.js";
import { DAY_MS } from "../schemas/time.js";
import { count } from "../text/figures.js";
import { print, showProgress } from "./output.js";
import { createLog } from "./serve.js";
import { stopSignal } from "./stopping.js";
import { viewDemo, viewDemoNextSteps } from "./views/demo.js";

export interface DemoFlags {
  port?: number;
  exit?: boolean;
}

const DAYS = STORY_MS / DAY_MS;

function onProgress(day: number, { sessions }: { sessions: number }): void {
  const done = Math.min(day, DAYS);
  showProgress(`${"██".repeat(done)}${"░░".repeat(DAYS - done)} day ${done} of ${DAYS}, ${count(sessions)} sessions`);
}

export async function demo({ port, exit }: DemoFlags): Promise<void> {
  const signal = stopSignal();
  print({ text: "Signals demo", style: "bold" });
  print("The data is synthetic: made-up customers talk to a scripted support agent for two weeks.");
  print("The collector, the detectors and the alerts that it goes through are the real ones.");
  const running = await startDemo({ port, log: createLog("warn"), onProgress, signal })
    .catch((error: unknown) => {
      if (error !== signal.reason) throw error;
    })
    .finally(() => showProgress(""));
  if (!running) return;
  try {
    viewDemo(await readOutcome(createClient({ url: running.url }), running.endMs), running.sent);
    if (exit) return;
    viewDemoNextSteps(running.url);
    if (!signal.aborted) await once(signal, "abort");
  } finally {
    await running.close();
  }
}
