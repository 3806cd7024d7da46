/** What LangChain and LangGraph say of a run. Every library that traces them passes it on, each in its own way. */
import type { Value } from "../otlp/raw.js";
import { structured } from "../otlp/raw.js";
import type { Facts } from "./dialect.js";

export function readLangChainMetadata(get: (key: string) => Value | undefined, facts: Facts): void {
  facts.agent ??= get("lc_agent_name");
  const isChain = facts.purpose === "workflow";
  const node = get("langgraph_node");
  // A graph is an agent. Its nodes only pass its state along.
  if (isChain && node) facts.purpose = undefined;
  else if (isChain && /langgraph|agent/.test(String(get("ls_integration")))) facts.kind = "agent";
  if (structured(get("lc_source")) === "summarization") facts.purpose = "summary";
}
