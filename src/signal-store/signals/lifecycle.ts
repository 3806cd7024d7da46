/** What a person can do to a signal. Each function runs inside a transaction in which `signal` was read. */
import { InputError } from "../../schemas/errors.js";
import { iso } from "../../schemas/time.js";
import { utcMinute } from "../../text/figures.js";
import { announce, endIncident } from "../pages/incidents.js";
import { type Db, nextRevision } from "../store.js";
import { type Act, recordHistory } from "./history.js";
import { type StoredSignal, updateSignal } from "./signals.js";

export interface Request extends Act {
  note?: string | undefined;
}

const sentences = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(" ");

const NO_RESOLUTION = {
  resolvedMs: null,
  resolvedRelease: null,
  resolvedService: null,
  resolvedBelow: null,
  fixUrl: null,
};

/** The action changes nothing, but what the person wrote is kept. */
async function keepNote(tx: Db, signal: StoredSignal, { note, ...act }: Request): Promise<void> {
  if (note) await recordHistory(tx, signal.id, { ...act, action: "noted", note });
}

async function close(
  tx: Db,
  signal: StoredSignal,
  status: "resolved" | "ignored",
  act: Act,
  reason: string,
): Promise<void> {
  if (signal.incidentId) await endIncident(tx, signal.incidentId, act.nowMs);
  await updateSignal(tx, signal.id, { status, alertFromMs: act.nowMs });
  const incidentId = signal.incidentId ?? undefined;
  await announce(tx, signal, { type: status, reason, actor: act.actor, nowMs: act.nowMs, incidentId });
}

export interface Resolution extends Request {
  release?: string | undefined;
  service?: string | undefined;
  fix?: string | undefined;
  below?: number | undefined;
}

/** Resolving a signal that is resolved already adds to its resolution, and erases no part of it. */
function withEarlier(signal: StoredSignal, given: Resolution): Resolution {
  if (signal.status !== "resolved") return given;
  return {
    ...given,
    release: given.release ?? signal.resolvedRelease ?? undefined,
    service: given.service ?? (given.release ? undefined : (signal.resolvedService ?? undefined)),
    below: given.below ?? signal.resolvedBelow ?? undefined,
    fix: given.fix ?? signal.fixUrl ?? undefined,
  };
}

export async function resolveSignal(tx: Db, signal: StoredSignal, resolution: Resolution): Promise<void> {
  const { release, service, fix, below, note, nowMs } = withEarlier(signal, resolution);
  if (resolution.below !== undefined && signal.definition.detector?.metric) {
    throw new InputError(
      "below is a rate, and a metric has none. Resolve it without: it regresses when it rises again.",
    );
  }
  if (signal.status === "ignored") await updateSignal(tx, signal.id, { watchRevision: await nextRevision(tx, nowMs) });
  await updateSignal(tx, signal.id, {
    resolvedMs: nowMs,
    resolvedRelease: release ?? null,
    resolvedService: service ?? null,
    resolvedBelow: below ?? null,
    fixUrl: fix ?? null,
  });
  const place = [release && `release ${release}`, service].filter(Boolean).join(" of ");
  const reason = sentences(
    place ? `Resolved in ${place}.` : "Resolved.",
    below !== undefined && `The rate is to stay below ${Number((below * 100).toPrecision(4))}%.`,
    note,
    fix && `Fix: ${fix}`,
  );
  await close(tx, signal, "resolved", resolution, reason);
}

export async function ignoreSignal(tx: Db, signal: StoredSignal, request: Request): Promise<void> {
  if (signal.status === "ignored") return keepNote(tx, signal, request);
  await updateSignal(tx, signal.id, NO_RESOLUTION);
  await close(tx, signal, "ignored", request, sentences("Ignored as noise.", request.note));
}

export async function reopenSignal(tx: Db, signal: StoredSignal, request: Request): Promise<void> {
  if (signal.status === "open") return keepNote(tx, signal, request);
  if (signal.status === "regressed") {
    throw new InputError(`"${signal.id}" has regressed, so it is open already. Resolve or ignore it to clear that.`);
  }
  const watchRevision = signal.status === "ignored" ? await nextRevision(tx, request.nowMs) : signal.watchRevision;
  await updateSignal(tx, signal.id, { status: "open", watchRevision, ...NO_RESOLUTION });
  await recordHistory(tx, signal.id, { ...request, action: "reopened", note: sentences("Reopened.", request.note) });
}

export async function assignSignal(tx: Db, signal: StoredSignal, request: Request & { owner: string }): Promise<void> {
  const { owner } = request;
  if (owner === signal.owner) return keepNote(tx, signal, request);
  await updateSignal(tx, signal.id, { owner });
  const note = sentences(owner ? `Assigned to ${owner}.` : "Unassigned.", request.note);
  await recordHistory(tx, signal.id, { ...request, action: "assigned", note });
}

export async function muteSignal(tx: Db, signal: StoredSignal, request: Request & { forMs: number }): Promise<void> {
  const mutedUntilMs = request.forMs > 0 ? request.nowMs + request.forMs : null;
  await updateSignal(tx, signal.id, { mutedUntilMs });
  const note = sentences(mutedUntilMs ? `Muted until ${utcMinute(iso(mutedUntilMs))}.` : "Unmuted.", request.note);
  await recordHistory(tx, signal.id, { ...request, action: mutedUntilMs ? "muted" : "unmuted", note });
}
