import { setTimeout as sleep } from "node:timers/promises";
import { ApiError } from "../client/client.js";
import { type Backoff, backoffMs } from "../runtime/backoff.js";
import type { RouteInput } from "../schemas/api/index.js";
import type { Canary, CanaryVerdict } from "../schemas/api/releases.js";
import { InputError } from "../schemas/errors.js";
import { Duration, durationMs, SECOND_MS } from "../schemas/time.js";
import { summaryText } from "../text/canary.js";
import { connect, type ServerFlags } from "./connection.js";
import { printError, printReply, showProgress } from "./output.js";
import { viewCanary } from "./views/releases.js";

const EXIT_CODES: Record<CanaryVerdict, number> = { pass: 0, worse: 1, undecided: 3 };
const BETWEEN_LOOKS: Backoff = { longestMs: 15 * SECOND_MS };

export type CanaryFlags = ServerFlags & Omit<RouteInput<"getCanary">, "release"> & { wait?: string };

const isPassing = (error: unknown): error is ApiError =>
  error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);

/** Asks until there is a verdict or the time is up. Once the server has answered, its outages do not end the wait. */
async function waitForVerdict(ask: () => Promise<Canary>, waitMs: number): Promise<Canary> {
  const endMs = Date.now() + waitMs;
  let shown = "";
  function report(text: string): void {
    // A job's log gets a line only when there is news.
    if (process.stderr.isTTY) showProgress(`Waiting: ${text}`);
    else if (text !== shown) printError(`Waiting: ${text}`);
    shown = text;
  }
  let answer: Canary | ApiError = await ask();
  try {
    for (let looks = 1; Date.now() < endMs; looks++) {
      if (answer instanceof ApiError) report(answer.message);
      else if (answer.verdict !== "undecided") break;
      else report(answer.sessions.canary ? summaryText(answer) : answer.notes.join(" "));
      await sleep(Math.max(0, Math.min(endMs - Date.now(), backoffMs(looks, BETWEEN_LOOKS))));
      answer = await ask().catch((error: unknown) => (isPassing(error) ? error : Promise.reject(error)));
    }
  } finally {
    showProgress("");
  }
  if (answer instanceof ApiError) throw answer;
  return answer;
}

export async function runCanary(release: string, { url, json, wait = "0s", ...query }: CanaryFlags): Promise<void> {
  const problem = Duration.safeParse(wait).error?.issues[0];
  if (problem) throw new InputError(`--wait: ${problem.message}`);
  const api = await connect({ url });
  const canary = await waitForVerdict(() => api.getCanary({ release, ...query }), durationMs(wait));
  printReply({ json }, canary, viewCanary);
  process.exitCode = EXIT_CODES[canary.verdict];
}
