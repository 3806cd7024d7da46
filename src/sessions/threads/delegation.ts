/** Finds a sub-agent's calls where the tree does not show them: they run while another agent waits for its tool. */
import { textOf } from "../../collector/json.js";
import type { Json } from "../../schemas/records.js";
import type { Contents } from "../contents.js";
import { byTime, type SpanNode } from "../tree.js";
import type { Call } from "./calls.js";
import { DISTINCT_CHARS, plainWords, quotes } from "./wording.js";

const MAX_OPEN_WAITS = 32;

/** The time in which a tool ran. */
interface Wait {
  caller: Call;
  tool: string;
  fromMs: number;
  toMs: number;
  /** The tool's arguments and result. */
  values: () => Json[];
  /** Voices that are known to work for it. */
  workers: Set<string>;
}

function stringsIn(value: Json): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(stringsIn);
  return typeof value === "string" && value.length >= DISTINCT_CHARS ? [value] : [];
}

function waitsOf(calls: Call[], nodes: SpanNode[], contents: Contents): Wait[] {
  const valuesIn = (ids: string[] = []): Json[] =>
    contents
      .parts(ids)
      .flatMap((part) => ("result" in part ? [part.result] : "arguments" in part ? [part.arguments] : []));
  const waits: Wait[] = [];
  for (const caller of calls) {
    const { node, requested, resumedBy } = caller;
    if (!resumedBy) continue;
    const values = () => [
      ...valuesIn(node.span.output),
      ...valuesIn(resumedBy.node.span.input?.slice(-requested.length)),
    ];
    const tool = requested.map(({ name }) => name).join(", ");
    waits.push({
      caller,
      tool,
      fromMs: node.span.endMs,
      toMs: resumedBy.node.span.startMs,
      values,
      workers: new Set(),
    });
  }
  // The agent may never have resumed, or its output may not be recorded.
  const latest = new Map<SpanNode | undefined, Call>();
  let next = 0;
  for (const { span, parent } of nodes
    .filter((node) => node.span.kind === "tool")
    .sort((a, b) => byTime(a.span, b.span))) {
    for (let call = calls[next]; call && call.node.span.startMs <= span.startMs; call = calls[++next]) {
      latest.set(call.node.parent, call).set(call.node.parent?.parent, call);
    }
    const caller = latest.get(parent) ?? latest.get(parent?.parent);
    const values = () => [...valuesIn(span.input), ...valuesIn(span.output)];
    const tool = span.toolName ?? span.name;
    if (caller) waits.push({ caller, tool, fromMs: span.startMs, toMs: span.endMs, values, workers: new Set() });
  }
  return waits.sort((a, b) => a.fromMs - b.fromMs);
}

function worksFor(call: Call, { caller, toMs, values, workers }: Wait): boolean {
  if (call.voice === caller.voice || call.node.span.endMs > toMs + 1 || call === caller.resumedBy) return false;
  if (workers.has(call.voice)) return true;
  const hasOwnTask = call.asked !== "" && call.asked !== caller.asked;
  const exchanged = values();
  const isReturned =
    call.answer.length >= DISTINCT_CHARS && quotes(plainWords(exchanged.map(textOf).join(" ")), call.answer);
  const isGivenTask = hasOwnTask && exchanged.flatMap(stringsIn).some((text) => quotes(plainWords(call.asked), text));
  return (
    isReturned ||
    isGivenTask ||
    (hasOwnTask && call.usesTools && call.node.trace === caller.node.trace && !call.follows)
  );
}

export function markDelegated(calls: Call[], nodes: SpanNode[], contents: Contents): void {
  const waits = waitsOf(calls, nodes, contents);
  let open: Wait[] = [];
  let next = 0;
  for (const call of calls) {
    const { startMs } = call.node.span;
    for (let wait = waits[next]; wait && wait.fromMs <= startMs; wait = waits[++next]) open.push(wait);
    open = open.filter(({ toMs }) => toMs > startMs).slice(-MAX_OPEN_WAITS);
    const wait = call.node.place ? undefined : open.findLast((one) => worksFor(call, one));
    if (!wait) continue;
    wait.workers.add(call.voice);
    call.node.place = { thread: "agent", reason: `It ran while the agent waited for the tool ${wait.tool}.` };
  }
}
