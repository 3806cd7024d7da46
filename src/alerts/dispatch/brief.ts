import { randomUUID } from "node:crypto";
import { describeSignal, nameOfSession } from "../../measures/detail.js";
import { representativeSessions } from "../../measures/representatives.js";
import type { Page } from "../../schemas/api/alerts.js";
import type { Brief, BriefSample } from "../../schemas/api/dispatch.js";
import type { SignalState } from "../../schemas/signal.js";
import { iso, type Window } from "../../schemas/time.js";
import { loadSessions } from "../../sessions/stored-sessions.js";
import { getSignal, type StoredSignal } from "../../signal-store/signals/signals.js";
import { sessionsBehind } from "../clues.js";
import type { PagingContext } from "../paging.js";
import { briefText } from "./brief-text.js";
import { cutMiddle, excerptOf } from "./samples.js";

const MAX_REASON = 600;

async function samplesOf(
  context: PagingContext,
  signal: StoredSignal,
  window: Window,
  limit: number,
): Promise<BriefSample[]> {
  const verdicts = await representativeSessions(context.warehouse, signal, { window, limit });
  const sessions = await loadSessions(
    context,
    verdicts.map(({ sessionKey }) => sessionKey),
  );
  const samples: BriefSample[] = [];
  for (const verdict of verdicts) {
    const session = sessions.get(verdict.sessionKey);
    if (!session) continue;
    samples.push({
      sessionId: await nameOfSession(context, verdict),
      url: `${context.publicUrl()}/sessions/${verdict.sessionKey}?signal=${signal.id}`,
      release: verdict.release,
      reason: cutMiddle(verdict.reason, MAX_REASON),
      ...excerptOf(
        session,
        verdict.occurrences.map(({ seq }) => seq),
      ),
    });
  }
  return samples;
}

export const needsFixing = (state: SignalState): boolean => state === "escalating" || state === "regressed";

const shellWord = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export interface BriefRequest {
  id: string;
  window: Window;
  samples: number;
  replayCommand?: string | undefined;
  cause: Brief["cause"];
  /** The page that told of the present trouble. */
  page?: Page | undefined;
}

export async function composeBrief(context: PagingContext, request: BriefRequest): Promise<Brief> {
  const { id, window, samples, cause, page, replayCommand = "<command that runs the agent on one case>" } = request;
  const signal = await getSignal(context.store.db, id);
  const detail = await describeSignal(context, signal, { window, by: "release" });
  const { name, definition, state, owner, priority, severity, detectorVersion, sampling, sessions, rate } = detail;
  const evidence = page?.evidence;
  // What failed before the rise may have failed for another reason.
  const sampleWindow = evidence
    ? await sessionsBehind(context, signal, {
        window: { ...window, fromMs: Math.max(window.fromMs, Date.parse(evidence.from)) },
        trouble: page,
      })
    : window;
  const url = `${context.publicUrl()}/signals/${id}`;
  const brief: Omit<Brief, "text"> = {
    format: 1,
    id: page && cause !== "requested" ? page.id : randomUUID(),
    type: "brief",
    at: iso(context.now()),
    cause,
    signal: { id, name, definition, state, owner, priority, severity, detectorVersion, sampling, url },
    figures: {
      window: detail.window,
      evaluated: sessions.evaluated,
      matched: sessions.matched,
      rate,
      occurrences: detail.occurrences,
      affectedUsers: detail.users.affected,
    },
    rise: evidence ?? null,
    concentration: page?.concentration ?? detail.concentration,
    untrustedSamples: await samplesOf(context, signal, sampleWindow, samples),
    proof: [`signals promote ${id}`, `signals replay datasets/${id}.jsonl --command ${shellWord(replayCommand)}`],
  };
  return { ...brief, text: briefText(brief, detail) };
}
