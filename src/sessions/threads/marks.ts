/** The threads that the user or the framework names. */
import type { Config } from "../../schemas/config/index.js";
import { fitsPattern } from "../name-patterns.js";
import type { Place, SpanNode } from "../tree.js";

const MARKERS = new Map<unknown, string>([
  ["guardrail", "The framework marks it as a guardrail."],
  ["evaluation", "The framework marks it as an evaluation."],
  ["summary", "The framework marks it as a summary of the history."],
]);

function usersPlace({ span }: SpanNode, threads: Config["threads"]): Place | undefined {
  if (span.thread)
    return { thread: span.thread, reason: span.thread === "main" ? "" : "The attribute signals.thread says so." };
  for (const thread of ["side", "agent"] as const) {
    for (const pattern of threads[thread]) {
      const name = [span.name, span.agent, span.toolName].find((one) => one && fitsPattern(one, pattern));
      if (name) return { thread, reason: `"${name}" matches threads.${thread} in signals.yaml.` };
    }
  }
  return undefined;
}

/** A mark covers all that is below its span. One that says "main" does not speak for a tool's work or a guardrail. */
export function applyMarks(nodes: SpanNode[], threads: Config["threads"]): void {
  const byUser = new Set<Place | undefined>();
  for (const node of nodes) {
    const { parent, span } = node;
    const own = usersPlace(node, threads);
    if (own) byUser.add(own);
    const reason = MARKERS.get(span.purpose);
    const endsMain = parent?.place?.thread === "main" && (reason || parent.span.kind === "tool");
    const inherited = endsMain ? undefined : parent?.place;
    node.place = own ?? (reason && !byUser.has(inherited) ? { thread: "side", reason } : inherited);
  }
}
