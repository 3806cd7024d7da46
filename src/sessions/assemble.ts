import { objectOf, textOf } from "../collector/json.js";
import type { Config } from "../schemas/config/index.js";
import type { Identity, Json, SessionRecords } from "../schemas/records.js";
import type { Session } from "../schemas/session.js";
import { Contents } from "./contents.js";
import { Conversation } from "./conversation.js";
import { findExchanges, totalUsage } from "./exchanges.js";
import { byLogOrder, joinLogs } from "./logs.js";
import { buildSteps } from "./steps.js";
import { buildForest, byTime, groupBy, type SpanNode } from "./tree.js";

/** Of two scores with one name, the later wins. */
function scoresOf({ spans, logs, feedback }: SessionRecords): Session["scores"] {
  const scored = [
    ...spans.filter((span) => span.scores).sort(byTime),
    ...logs.filter((log) => log.scores).sort(byLogOrder),
  ];
  const inOrder = [
    ...scored.sort((a, b) => a.endMs - b.endMs).map((record) => record.scores ?? {}),
    ...feedback.map(({ scores }) => scores),
  ];
  return Object.fromEntries(inOrder.flatMap((some) => Object.entries(some)));
}

/** One span may only name a tool that another defines in full. */
function distinctTools(tools: Json[]): Json[] {
  const byName = groupBy(tools, (tool) => textOf(objectOf(objectOf(tool).function ?? tool).name ?? tool));
  return [...byName.values()].map(
    (same) =>
      same.map((tool) => ({ tool, size: textOf(tool).length })).reduce((a, b) => (b.size > a.size ? b : a)).tool,
  );
}

/** A span's attribute wins over a resource's, an outer span's over an inner one's, and an earlier trace's over a later. */
function sharedOf(nodes: SpanNode[], contents: Contents): Pick<Session, "attributes" | "toolDefinitions"> {
  const shared = contents.shared([...new Set(nodes.flatMap(({ span }) => span.shared ?? []))]);
  const attributes = new Map<string, unknown>();
  for (const source of [...nodes.map(({ span }) => span.attributes), ...shared.map((value) => value.resource)]) {
    for (const key in source) if (!attributes.has(key)) attributes.set(key, source[key]);
  }
  return {
    attributes: Object.fromEntries(attributes),
    toolDefinitions: distinctTools(shared.flatMap((value) => value.tools ?? [])),
  };
}

export type Settings = Pick<Config, "threads">;

/** What a detector sees. The result depends on the set of records, and not on their order. */
export function assembleSession(records: SessionRecords, _settings: Settings): Session {
  const contents = new Contents(records.messages);
  const { traces, nodes, hasOrphans } = buildForest(records);
  joinLogs(nodes);
  const usage = totalUsage(nodes);
  const first = (field: keyof Identity): string => traces.find((trace) => trace.identity[field])?.identity[field] ?? "";
  const dateOf = (ms: number): Date => new Date(Math.min(ms, records.receivedAtMs));
  const release = first("release");
  const { entries } = new Conversation(findExchanges(nodes), contents);
  const steps = buildSteps(entries, nodes, { contents, release, dateOf });
  const startMs = traces[0]?.startMs ?? 0;
  const endMs = nodes.reduce((latest, { span }) => Math.max(latest, span.endMs), startMs);
  const prompted = nodes.find(({ span }) => span.promptName || span.promptVersion)?.span;
  return {
    id: records.id,
    userId: first("userId"),
    service: first("service"),
    environment: first("environment"),
    release,
    promptName: prompted?.promptName ?? "",
    promptVersion: prompted?.promptVersion ?? "",
    startedAt: dateOf(startMs),
    endedAt: dateOf(endMs),
    durationMs: endMs - startMs,
    traceIds: traces.map((trace) => trace.id),
    spanCount: nodes.length,
    partial: records.cut || hasOrphans || nodes.some(({ span, logs }) => span.cut || logs.some((log) => log.cut)),
    ...steps,
    output: steps.messages.findLast((message) => message.role === "assistant")?.text ?? "",
    asides: [],
    scores: scoresOf(records),
    feedback: [],
    ...usage,
    ...sharedOf(nodes, contents),
  };
}
