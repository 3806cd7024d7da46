/** Turns outbox events into pages. */
import type { Pipeline } from "../ingest/pipeline.js";
import { calibrationWarnings } from "../measures/alignment.js";
import { wilson } from "../measures/intervals.js";
import { readFleet } from "../measures/releases/fleet.js";
import type { Page } from "../schemas/api/alerts.js";
import { messageOf } from "../schemas/errors.js";
import type { Evidence, SignalEvent } from "../schemas/events.js";
import { samplingOf } from "../schemas/signal.js";
import { DAY_MS, iso } from "../schemas/time.js";
import { findOpeningPage, opensTrouble } from "../signal-store/pages/pages.js";
import { fixOf } from "../signal-store/releases/fix.js";
import { activeSignals, getSignal, listVersions, type StoredSignal } from "../signal-store/signals/signals.js";
import type { Db } from "../signal-store/store.js";
import { cluesOf } from "./clues.js";
import { readMemory } from "./memory.js";
import { recordPage } from "./notifying/stages.js";
import { relatedTo } from "./related.js";

export interface PagingContext extends Pipeline {
  publicUrl(): string;
}

const TITLES: Record<SignalEvent["type"], string> = {
  escalated: "Escalating",
  regressed: "Regressed",
  recovered: "Recovered",
  resolved: "Resolved",
  ignored: "Ignored",
  blind: "Blind",
  sighted: "Seeing again",
};

const CLOSED_TITLES: Record<NonNullable<SignalEvent["closedBy"]>, string> = {
  "detector change": "Detector changed",
  "accepted baseline": "New baseline accepted",
};

/** A creation time tells this server's keys from those of another server that pages the same service. */
async function dedupKeyOf(db: Db, signal: StoredSignal, { blindness }: SignalEvent): Promise<string> {
  if (blindness !== "no traffic") return `signals/${signal.key}/${signal.createdMs}${blindness ? "/blind" : ""}`;
  const firstMs = Math.min(...(await listVersions(db)).map((version) => version.createdMs));
  return `signals/*/${firstMs}/no-traffic`;
}

function evidenceReply({ fromMs, toMs, ...counts }: Evidence): Page["evidence"] {
  return { from: iso(fromMs), to: iso(toMs), ...counts, rate: wilson(counts.matched, counts.evaluated) };
}

type Place = Pick<Page, "environments" | "services" | "related">;

const MAX_NAMED = 5;

/** An end has the place of its start. Any other page without figures names what the alert has lately watched. */
async function placeOf(
  context: PagingContext,
  signal: StoredSignal,
  event: SignalEvent,
  dedupKey: string,
): Promise<Place> {
  const start = opensTrouble(event) ? undefined : await findOpeningPage(context.store.db, dedupKey);
  if (start?.environments.length)
    return { environments: start.environments, services: start.services, related: start.related };
  const fleet = await readFleet(context);
  const { watches } = fixOf(signal, fleet);
  const watched = fleet.deployments.filter(
    ({ environment, lastSeenMs }) => watches(environment) && lastSeenMs > event.atMs - 7 * DAY_MS,
  );
  const named = (names: string[]): string[] => [...new Set(names)].slice(0, MAX_NAMED);
  return {
    environments: named(watched.map((one) => one.environment)),
    services: named(watched.map((one) => one.service)),
    related: [],
  };
}

async function pageOf(context: PagingContext, signal: StoredSignal, event: SignalEvent, id: number): Promise<Page> {
  const { type, reason, detectorVersion, evidence } = event;
  const { name, definition, priority, severity } = signal.definition;
  const url = `${context.publicUrl()}/signals/${signal.id}`;
  const sampling = samplingOf(signal.definition);
  const dedupKey = await dedupKeyOf(context.store.db, signal, event);
  const page: Page = {
    format: 1,
    id: String(id),
    type,
    at: iso(event.atMs),
    dedupKey,
    incidentId: event.incidentId ?? null,
    reopened: event.cooldownUntilMs !== undefined,
    title: `${event.closedBy ? CLOSED_TITLES[event.closedBy] : TITLES[type]}: ${event.blindness === "no traffic" ? "all signals" : name}`,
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
    warnings: [],
    ...(await placeOf(context, signal, event, dedupKey)),
    ...event.trouble,
  };
  if (type !== "escalated" && type !== "regressed") return page;
  try {
    const clues = await cluesOf(context, signal, event);
    const sessions = clues.sessions.map(({ sessionId, sessionKey }) => ({
      id: sessionId,
      url: `${context.publicUrl()}/sessions/${sessionKey}?signal=${signal.id}`,
    }));
    const warnings = await calibrationWarnings(context, signal.definition, signal);
    const whole = { ...page, ...clues.trouble, evidence: evidenceReply(clues.evidence), sessions, warnings };
    const window = { ...clues.evidence, environments: clues.trouble.environments };
    return { ...whole, related: await relatedTo(context, signal, { page: whole, window }) };
  } catch (error) {
    // A page without its clues is better than one that waits for the warehouse.
    context.log.warn({ signal: signal.id, cause: messageOf(error).slice(0, 500) }, "a page goes without its sessions");
    return page;
  }
}

/** Ignoring one signal ends its blindness, and must not tell a channel that the traffic is back. */
async function isFalseAllClear(
  db: Db,
  { status }: StoredSignal,
  { type, blindness, atMs }: SignalEvent,
): Promise<boolean> {
  if (type !== "sighted" || blindness !== "no traffic" || status !== "ignored") return false;
  for (const { id } of await activeSignals(db)) {
    if ((await readMemory(db, id, atMs)).notified.blind?.kind === "no traffic") return true;
  }
  return false;
}

export async function pageEvent(context: PagingContext, event: SignalEvent, eventId: number): Promise<void> {
  const { store, config } = context;
  const signal = await getSignal(store.db, event.signalId);
  if (await isFalseAllClear(store.db, signal, event)) return;
  const page = await pageOf(context, signal, event, eventId);
  await store.transaction((tx) =>
    recordPage(tx, config, {
      eventId,
      page,
      signal,
      isShared: event.blindness === "no traffic",
      heldUntilMs: event.cooldownUntilMs ?? 0,
      nowMs: context.now(),
    }),
  );
}
