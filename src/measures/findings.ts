/** Turns the facts of a status into sentences that say what to do. */
import type { SignalSummary } from "../schemas/api/signals.js";
import { type Gap, NOTABLE_SHARE, type Status, type WatchedJob } from "../schemas/api/status.js";
import type { Config } from "../schemas/config/index.js";
import { HOUR_MS, MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import { count, counted, percent, utcMinute } from "../text/figures.js";

const FIXES: Record<Gap["field"], string> = {
  sessionId:
    "Set gen_ai.conversation.id or session.id on a span of each trace, or name your attribute under attributes.session.",
  userId: "Set user.id on a span of each session, or name your attribute under attributes.user.",
  release: "Set OTEL_RESOURCE_ATTRIBUTES=service.version=<commit>, or name your attribute under attributes.release.",
  content:
    "Turn on content capture in your instrumentation (OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT), " +
    "and export logs as well as traces.",
};

const EFFECTS: Record<Gap["field"], string> = {
  sessionId: "no session id, so each of their traces counts as a session",
  userId: "no user, so affected users are undercounted",
  release: "no release, so a rise cannot be traced to one",
  content: "no message text, so detectors that read it cannot match",
};

export function fixOf(field: Gap["field"], { redaction }: Config): string {
  if (field !== "content") return FIXES[field];
  if (redaction.content === "drop") return "The settings ask for this: redaction.content is drop.";
  const { consentAttribute: name } = redaction;
  return name ? `Content is kept only where ${name} is true; set it on every span. ${FIXES.content}` : FIXES.content;
}

interface Circumstances {
  /** Evaluated sessions in the window, whatever the signal. */
  total: number;
  lastError: string | undefined;
  judgeProblem: string | undefined;
}

/** The first place where a signal's funnel runs dry. */
export function noteOf(signal: SignalSummary, { total, lastError, judgeProblem }: Circumstances): string | null {
  const { seen, eligible, notSampled, pending, errors, evaluated, matched } = signal.sessions;
  if (signal.state === "ignored")
    return `It is ignored, so nothing is evaluated. Undo that: signals reopen ${signal.id}`;
  if (judgeProblem) return `Its judge is not being asked. ${judgeProblem}`;
  if (errors) return `Its detector failed on ${counted(errors, "session")}. The latest: ${lastError}`;
  if (seen < total) {
    const unseen = `${count(total - seen)} of ${counted(total, "session")}`;
    return `Version ${signal.detectorVersion} has not seen ${unseen}. Run: signals backfill ${signal.id}`;
  }
  if (matched || !seen || signal.metric) return null;
  if (signal.detectorKind === "none") return "It has no detector, so only labels match it.";
  if (!eligible) return "No session is in its scope. Compare the scope with the output of: signals session ID";
  if (notSampled === eligible) return "No session in its scope has been sampled yet. Raise detector.judge.sample.";
  if (!evaluated) return `Its judge has ${counted(pending, "session")} still to answer.`;
  return "It runs, and has matched nothing. Check it against examples with: signals test";
}

type Facts = Omit<Status, "findings">;
type Finding = string | false | null | undefined;

const SILENCE_MS = HOUR_MS;
const LATE_MS = 5 * MINUTE_MS;

const REFUSALS: Record<number, string> = {
  400: "The body was not OTLP; the server's log has the cause.",
  401: "The token was missing or unknown. Set OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20TOKEN.",
  403: "The token lacks the ingest scope.",
  413: "The request was too large. Lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE.",
  415: "The content type or compression is not supported. Send protobuf or JSON, plain or with gzip.",
  503: "The server was busy or could not store it. Exporters try again.",
};

function onRefusals({ refusedRequests }: Facts): Finding[] {
  return refusedRequests.map(
    ({ status, count: refused }) =>
      `${counted(refused, "export")} got ${status} since the server started. ${REFUSALS[status] ?? "See its log."}`,
  );
}

function onArrival({ spans, logs, dialects, lastReceivedAt, stream }: Facts, nowMs: number): Finding[] {
  const isSilent = lastReceivedAt !== null && nowMs - Date.parse(lastReceivedAt) > SILENCE_MS;
  const isEmpty = !spans.accepted && !spans.rejected && !stream?.records;
  return [
    isEmpty &&
      (logs.accepted + logs.dropped
        ? "Log records arrive, but no spans. Only the logs of Claude Code, Codex and Gemini CLI make sessions by " +
          "themselves. Export traces too."
        : "No span has arrived in this window. Point OTEL_EXPORTER_OTLP_ENDPOINT at this server, and flush the " +
          "exporter before the agent exits."),
    !isEmpty && isSilent && `No span has arrived since ${utcMinute(lastReceivedAt)}. Check the agent's exporter.`,
    spans.rejected > 0 &&
      `Refused: ${spans.reasons.map(({ reason, count: n }) => `${count(n)} (${reason})`).join(", ")}.`,
    spans.accepted > 0 &&
      dialects.every(({ name }) => name === "none") &&
      "No span is from a known LLM instrumentation, so sessions have no model or tool calls. Turn one on.",
  ];
}

function onWork(
  { backlog, stream, sessions, spans, emptySessions }: Facts,
  { quietPeriod }: Config,
  nowMs: number,
): Finding[] {
  const isLate = backlog.oldestDueAt !== null && nowMs - Date.parse(backlog.oldestDueAt) > LATE_MS;
  return [
    stream?.problem && `Kafka cannot be read: ${stream.problem}`,
    stream &&
      stream.ageMs > LATE_MS &&
      `Kafka holds ${counted(stream.records, "record")} not stored yet. Check the processes with the detector role.`,
    stream &&
      stream.deadLetters > 0 &&
      `${counted(stream.deadLetters, "record")} could not be stored. See: signals dead-letters list`,
    isLate &&
      `Evaluation is behind by ${counted(backlog.due, "session")}, the oldest due at ${utcMinute(backlog.oldestDueAt ?? "")}. ` +
        "See the server's log, or add detector workers.",
    !isLate &&
      !sessions.total &&
      backlog.queued > 0 &&
      `Nothing is evaluated yet: a session waits until it has been quiet for ${quietPeriod}, and longer while a ` +
        "root span is missing. To skip the wait, run: signals flush",
    spans.accepted > 0 &&
      !sessions.total &&
      !backlog.queued &&
      !emptySessions.total &&
      "Spans arrived, but their own times are before this window. Widen --since, or check the agent's clock.",
  ];
}

const JOBS: Record<WatchedJob, { title: string; lateMs: number; effect: string; role: string }> = {
  "alert pass": { title: "The alert pass", lateMs: 10 * MINUTE_MS, effect: "no rise can page", role: "alerts" },
  retention: { title: "Retention", lateMs: 3 * HOUR_MS, effect: "old data is not deleted", role: "detector" },
  rollups: { title: "The rebuild of rollups", lateMs: HOUR_MS, effect: "reads get slower", role: "detector" },
};

function onUpkeep({ jobs, retentionHold: hold }: Facts, nowMs: number): Finding[] {
  const running = jobs.filter(({ name }) => name !== "retention" || !hold);
  return [
    ...running.map(({ name, lastSucceededAt, error }) => {
      const { title, lateMs, effect, role } = JOBS[name];
      const last = lastSucceededAt ? `It last succeeded at ${utcMinute(lastSucceededAt)}.` : "It has never succeeded.";
      if (error) return `${title} fails, so ${effect}. ${last} The cause: ${error}`;
      // Just after a start, a job has not had its turn yet.
      const idleMs = Math.min(
        nowMs - (lastSucceededAt ? Date.parse(lastSucceededAt) : 0),
        process.uptime() * SECOND_MS,
      );
      return (
        idleMs > lateMs && `${title} is not running, so ${effect}. ${last} Check the processes with the ${role} role.`
      );
    }),
    hold &&
      `Retention is on hold, because the clock jumped from ${utcMinute(hold.from)} to ${utcMinute(hold.to)}. ` +
        `Nothing is deleted before ${utcMinute(hold.until)}. If the clock is wrong, set it. If it is right, run: ` +
        "signals trust-clock",
  ];
}

function onIdentity({ sessions, backlog, emptySessions: empty, sharedSessions: { total, example } }: Facts): Finding[] {
  const names = (list: { name: string }[]): string => list.map(({ name }) => name).join(", ");
  return [
    example &&
      `${counted(total, "session")} ${total === 1 ? "has" : "have"} several users, such as "${example.id}" with ${count(example.users)}. ` +
        "If that id is a constant, give each conversation its own, or set sessionsPer: [user] in signals.yaml.",
    empty.total > 0 &&
      !sessions.total &&
      !backlog.queued &&
      `Spans arrive, but none is a model call, tool call, retrieval or agent, so there is no session. The commonest: ${names(empty.spans)}` +
        `${empty.scopes.length ? `, from ${names(empty.scopes)}` : ""}.`,
  ];
}

const MAX_NAMED_MODELS = 5;

function onSessions({ sessions: { total, partial, missing }, namedByResponse, unpricedModels }: Facts): Finding[] {
  const models = unpricedModels
    .slice(0, MAX_NAMED_MODELS)
    .map(({ model, sessions }) => `${model} (${counted(sessions, "session")})`);
  return [
    namedByResponse > 0 &&
      `${counted(namedByResponse, "session")} took the id of a model's response (resp_…) as the session id, so each turn ` +
        "counts as a session. Set session.id to your own id of the conversation, and list it under attributes.session.",
    models.length > 0 &&
      `These models have no price, so their calls count as free: ${models.join(", ")}. Add them under prices in signals.yaml.`,
    ...missing.map(
      ({ field, share, fix }) =>
        share !== null && share >= NOTABLE_SHARE && `${percent(share)} of sessions have ${EFFECTS[field]}. ${fix}`,
    ),
    partial / total >= NOTABLE_SHARE &&
      `${percent(partial / total)} of sessions are partial: a parent span never came, or content was cut.`,
  ];
}

function onSignals({ signals, failedDeliveries }: Facts): Finding[] {
  const latest = new Map(failedDeliveries.toReversed().map((failure) => [failure.channel, failure]));
  return [
    ...[...latest.values()].map(
      ({ channel, signalId, error, permanent }) =>
        `A page about ${signalId} ${permanent ? "never reached" : "has not yet reached"} the channel ${channel} ` +
        `(${error}). Check it with: signals notify --test`,
    ),
    !signals.length && "No signal is defined. Write some with signals init, or find some with signals discover.",
    ...signals.map(({ id, note, needsAttention }) => needsAttention && `${id}: ${note}`),
  ];
}

export function findingsOf(facts: Facts, config: Config, nowMs: number): string[] {
  const all = [
    facts.storageProblem,
    ...onUpkeep(facts, nowMs),
    ...onRefusals(facts),
    ...onArrival(facts, nowMs),
    ...onWork(facts, config, nowMs),
    ...onSignals(facts),
    ...onIdentity(facts),
    ...onSessions(facts),
  ];
  return all.flatMap((finding) => finding || []);
}
