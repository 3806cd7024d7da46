/** Turns outbox events into pages. */
import type { Pipeline } from "../detectors/pipeline.js";
import { wilson } from "../measures/intervals.js";
import { representativeSessions } from "../measures/representatives.js";
import { findConcentration } from "../measures/slices.js";
import type { Page } from "../schemas/api/alerts.js";
import { messageOf } from "../schemas/errors.js";
import type { SignalEvent } from "../schemas/events.js";
import { samplingOf } from "../schemas/signal.js";
import { DAY_MS, iso, type Window } from "../schemas/time.js";
import { recordPage } from "../signal-store/pages.js";
import { getSignal, type StoredSignal } from "../signal-store/signals.js";
import { readCounts } from "../warehouse/counts.js";
import { readVerdictsOfSessions } from "../warehouse/evidence.js";
import { totalOf } from "./deciding/counts.js";
import { channelsOf } from "./routing.js";

export interface PagingContext extends Pipeline {
  publicUrl(): string;
}

const SESSIONS_PER_PAGE = 3;
const COMPARED_MS = 7 * DAY_MS;

const TITLES: Record<SignalEvent["type"], string> = {
  escalated: "Escalating",
  regressed: "Regressed",
  recovered: "Recovered",
  resolved: "Resolved",
  ignored: "Ignored",
  blind: "Blind",
  sighted: "Seeing again",
};

/** The creation time tells this signal from one of the same id on another server that pages the same service. */
function dedupKeyOf(signal: StoredSignal, { blindness }: SignalEvent, publicUrl: string): string {
  if (blindness === "no traffic") return `signals/no-traffic/${new URL(publicUrl).hostname}`.slice(0, 255);
  return `signals/${signal.id}/${signal.createdMs}${blindness ? "/blind" : ""}`;
}

type Evidence = NonNullable<SignalEvent["evidence"]>;

function evidenceReply({ fromMs, toMs, ...counts }: Evidence): Page["evidence"] {
  return { from: iso(fromMs), to: iso(toMs), ...counts, rate: wilson(counts.matched, counts.evaluated) };
}

/** One occurrence reopened it, so the figures that matter are those since the resolve. */
async function evidenceSinceResolve(context: Pipeline, signal: StoredSignal, event: SignalEvent): Promise<Evidence> {
  const resolvedMs = Math.min(signal.alertFromMs, event.atMs);
  const totalIn = async (window: Window): Promise<{ evaluated: number; matched: number }> => {
    const counts = await readCounts(context.warehouse, [signal.id], { window, stepMs: DAY_MS });
    return totalOf(counts.filter((step) => step.version === event.detectorVersion));
  };
  const window = { fromMs: resolvedMs, toMs: event.atMs + 1 };
  // It was meant to be gone, so its baseline is zero.
  return { ...window, ...(await totalIn(window)), baselineRate: 0 };
}

type Clues = Pick<Page, "evidence" | "concentration" | "sessions">;

async function cluesOf(context: PagingContext, signal: StoredSignal, event: SignalEvent): Promise<Clues> {
  const { warehouse } = context;
  const detector = { signalId: signal.id, version: event.detectorVersion };
  const evidence = event.evidence ?? (await evidenceSinceResolve(context, signal, event));
  const baseline = { fromMs: evidence.fromMs - COMPARED_MS, toMs: evidence.fromMs };
  const [concentration, culprit, varied] = await Promise.all([
    findConcentration(context, detector, { window: evidence, baseline }),
    readVerdictsOfSessions(warehouse, [detector], event.sessionKey ? [event.sessionKey] : []),
    representativeSessions(warehouse, detector, { window: evidence, limit: SESSIONS_PER_PAGE }),
  ]);
  const ids = new Map([...culprit, ...varied].map((verdict) => [verdict.sessionKey, verdict.sessionId]));
  const sessions = [...ids].slice(0, SESSIONS_PER_PAGE).map(([key, id]) => ({
    id,
    url: `${context.publicUrl()}/sessions/${key}?signal=${signal.id}`,
  }));
  return { evidence: evidenceReply(evidence), concentration, sessions };
}

async function pageOf(context: PagingContext, signal: StoredSignal, event: SignalEvent, id: number): Promise<Page> {
  const { type, reason, detectorVersion, evidence } = event;
  const { name, definition, priority, severity } = signal.definition;
  const url = `${context.publicUrl()}/signals/${signal.id}`;
  const sampling = samplingOf(signal.definition);
  const page: Page = {
    format: 1,
    id: String(id),
    type,
    at: iso(event.atMs),
    dedupKey: dedupKeyOf(signal, event, context.publicUrl()),
    incidentId: event.incidentId ?? null,
    reopened: event.cooldownUntilMs !== undefined,
    title: `${TITLES[type]}: ${event.blindness === "no traffic" ? "all signals" : name}`,
    reason,
    signal: {
      id: signal.id,
      name,
      definition,
      owner: signal.owner,
      priority,
      severity,
      detectorVersion,
      sampling,
      url,
    },
    evidence: evidence ? evidenceReply(evidence) : null,
    concentration: null,
    sessions: [],
  };
  if (type !== "escalated" && type !== "regressed") return page;
  try {
    return { ...page, ...(await cluesOf(context, signal, event)) };
  } catch (error) {
    // A page without its clues is better than one that waits for the warehouse.
    context.log.warn({ signal: signal.id, cause: messageOf(error).slice(0, 500) }, "a page goes without its sessions");
    return page;
  }
}

export async function pageEvent(context: PagingContext, event: SignalEvent, eventId: number): Promise<void> {
  const { store, config } = context;
  const signal = await getSignal(store.db, event.signalId);
  const page = await pageOf(context, signal, event, eventId);
  await store.transaction((tx) =>
    recordPage(tx, {
      eventId,
      page,
      channels: channelsOf(config, signal.owner, signal.definition.alert.notify),
      isShared: event.blindness === "no traffic",
      heldUntilMs: event.cooldownUntilMs ?? 0,
      nowMs: context.now(),
    }),
  );
}
