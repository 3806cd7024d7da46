/** What the server made of the story, read back through the API. */

import type { Client } from "../client/client.js";
import type { SentPage } from "../schemas/api/alerts.js";
import type { Tally } from "../schemas/api/measures.js";
import type { Canary } from "../schemas/api/releases.js";
import type { SignalSummary } from "../schemas/api/signals.js";
import { DAY_MS, iso } from "../schemas/time.js";
import { BAD_RELEASE, FIX, STORY_MS, SURGE } from "./story.js";

type Counts = Pick<Tally, "matched" | "evaluated">;

export interface Outcome {
  signals: SignalSummary[];
  /** Oldest first. */
  pages: SentPage[];
  /** The surge, and the same hours of the day before. */
  surge: { during: Counts; before: Counts };
  cases: Record<string, number>;
  /** Of the bad release. */
  canary: Canary;
}

export async function readOutcome(api: Client, endMs: number): Promise<Outcome> {
  async function surgeHours(lastMs: number): Promise<Counts> {
    const window = { since: iso(lastMs - SURGE.fromAgeMs), until: iso(lastMs - SURGE.toAgeMs) };
    return (await api.getSignal({ id: SURGE.signalId, ...window })).sessions;
  }
  const cases: Outcome["cases"] = {};
  for (const { signalId: id } of [BAD_RELEASE, FIX]) cases[id] = (await api.listCases({ id })).cases.length;
  return {
    signals: (await api.listSignals({ since: iso(endMs - STORY_MS) })).signals,
    pages: (await api.listPages()).pages.reverse(),
    surge: { during: await surgeHours(endMs), before: await surgeHours(endMs - DAY_MS) },
    cases,
    canary: await api.getCanary({ release: BAD_RELEASE.release }),
  };
}
