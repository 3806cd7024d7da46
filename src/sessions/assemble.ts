import { objectOf, textOf } from "../collector/json.js";
import type { Config } from "../schemas/config/index.js";
import type { Identity, Json, SessionRecords } from "../schemas/records.js";
import type { Session } from "../schemas/session.js";
import { Contents } from "./contents.js";
import { Conversation } from "./conversation.js";
import { findExchanges } from "./exchanges.js";
import { feedbackOf } from "./feedback.js";
import { joinLogs } from "./logs.js";
import { applyPrice } from "./prices.js";
import { buildSteps } from "./steps.js";
import { placeInThreads } from "./threads/threads.js";
import { buildForest, groupBy, type SpanNode, threadOf } from "./tree.js";
import { mergeTwins } from "./twins.js";
import { totalUsage } from "./usage.js";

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

export type Settings = Pick<Config, "threads" | "prices">;

/** What a detector sees. The result depends on the set of records, and not on their order. */
export function assembleSession(records: SessionRecords, { threads, prices }: Settings): Session {
  const contents = new Contents(records.messages);
  const { traces, nodes } = buildForest(records);
  joinLogs(nodes);
  mergeTwins(nodes);
  if (Object.keys(prices).length) for (const { span } of nodes) applyPrice(span, prices);
  const usage = totalUsage(nodes);
  // A page load or a poll that carries the session's id says nothing of the agent's release, or of how long it took.
  const active = traces.some((trace) => trace.isActive) ? traces.filter((trace) => trace.isActive) : traces;
  const working = active.length === traces.length ? nodes : nodes.filter(({ trace }) => trace.isActive);
  const first = (field: keyof Identity, among = active): string =>
    among.find((trace) => trace.identity[field])?.identity[field] ?? "";
  const dateOf = (ms: number): Date => new Date(Math.min(ms, records.receivedAtMs));
  const release = first("release");
  const exchanges = placeInThreads(nodes, findExchanges(nodes, contents), contents, threads);
  const { entries } = new Conversation(exchanges, nodes, contents);
  const steps = buildSteps(entries, nodes, { contents, release, dateOf });
  const startMs = active[0]?.startMs ?? 0;
  const endMs = working.reduce((latest, { span }) => Math.max(latest, span.endMs), startMs);
  const prompts = nodes.filter(({ span }) => span.promptName || span.promptVersion);
  const prompted = (prompts.find((node) => threadOf(node) === "main") ?? prompts[0])?.span;
  const isCut = working.some(({ span, logs }) => span.cut || logs.some((log) => log.cut));
  return {
    id: records.id,
    userId: first("userId") || first("userId", traces),
    service: first("service"),
    environment: first("environment") || first("environment", traces),
    release,
    promptName: prompted?.promptName ?? "",
    promptVersion: prompted?.promptVersion ?? "",
    startedAt: dateOf(startMs),
    endedAt: dateOf(endMs),
    durationMs: endMs - startMs,
    traceIds: traces.map((trace) => trace.id),
    spanCount: nodes.length,
    partial: records.cut || isCut || active.some((trace) => trace.hasOrphans),
    ...steps,
    output: steps.messages.findLast((message) => message.role === "assistant")?.text ?? "",
    ...feedbackOf(records, steps.messages),
    ...usage,
    ...sharedOf(working === nodes ? nodes : [...working, ...nodes], contents),
  };
}
