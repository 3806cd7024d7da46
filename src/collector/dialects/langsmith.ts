/** LangSmith's OpenTelemetry export, which LangChain and LangGraph have built in. */
import { stringOf } from "../json.js";
import { fieldsOf } from "../otlp/raw.js";
import { type Dialect, type Kind, metadataKeys, purposeOf } from "./dialect.js";
import { readLangChainMetadata } from "./langchain-metadata.js";

const KINDS = new Map<unknown, Kind>([
  ["llm", "model"],
  ["tool", "tool"],
  ["retriever", "retrieval"],
]);

export const langSmith: Dialect = {
  name: "langsmith",
  marks: /^langsmith\./,
  keys: {
    ...metadataKeys("langsmith.metadata."),
    release: ["langsmith.metadata.revision_id"],
    promptName: ["langsmith.metadata.lc_hub_repo"],
    promptVersion: ["langsmith.metadata.lc_hub_commit_hash"],
    // Whatever the kind of run, these hold its input and output.
    input: ["gen_ai.prompt"],
    output: ["gen_ai.completion"],
  },
  read({ attributes }, facts) {
    const kind = stringOf(attributes.get("langsmith.span.kind"))?.toLowerCase();
    if (kind) facts.kind ??= KINDS.get(kind) ?? "other";
    facts.purpose ??= purposeOf(kind);
    readLangChainMetadata((key) => attributes.get(`langsmith.metadata.${key}`), facts);
    if (facts.kind !== "tool") return;
    const output = fieldsOf(facts.output);
    facts.output = output.output ?? (Object.keys(output).length ? output : undefined);
  },
};
