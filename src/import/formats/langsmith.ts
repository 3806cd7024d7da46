/** LangSmith's runs: from its API, its SDKs' `list_runs`, or its bulk export. They become what its own OTel export sends. */
import { z } from "zod";
import { type JsonObject, listOf, numberOf, objectOf, textOf } from "../../collector/json.js";
import { amount, anything, data, id, map, readRow, text, time, withPrefix } from "../fields.js";
import { type Span, scoreEvent } from "../otlp.js";
import type { Format } from "./format.js";

/** Its `session_id` is the project's. The conversation's id is in the metadata. */
const Run = z.object({
  id,
  trace_id: text,
  parent_run_id: text,
  name: text,
  run_type: id,
  start_time: time,
  end_time: time.optional(),
  inputs: anything,
  outputs: data,
  error: text,
  extra: map,
  prompt_tokens: amount,
  completion_tokens: amount,
  total_cost: amount,
  feedback_stats: map,
  child_runs: data,
});

/** A run that the server has not priced yet has its tokens only in its output. */
function usageIn(outputs: JsonObject, metadata: JsonObject): JsonObject {
  const message = objectOf(objectOf(listOf(listOf(outputs.generations)[0])[0]).message);
  return objectOf(outputs.usage_metadata ?? metadata.usage_metadata ?? objectOf(message.kwargs).usage_metadata);
}

function spansOf(row: JsonObject, parent?: Span): Span[] {
  const run = readRow(Run, row);
  const kind = run.run_type.toLowerCase().replace("chat_model", "llm");
  const [metadata, parameters] = [objectOf(run.extra.metadata), objectOf(run.extra.invocation_params)];
  const usage = usageIn(objectOf(run.outputs), metadata);
  // A chain's figures are the sums of the calls below it.
  const call = kind === "llm" && {
    "gen_ai.request.model": metadata.ls_model_name ?? parameters.model ?? parameters.model_name,
    "gen_ai.provider.name": metadata.ls_provider,
    "gen_ai.tool.definitions": parameters.tools,
    "gen_ai.usage.input_tokens": run.prompt_tokens || usage.input_tokens,
    "gen_ai.usage.output_tokens": run.completion_tokens || usage.output_tokens,
    "gen_ai.usage.cache_read.input_tokens": objectOf(usage.input_token_details).cache_read,
    "gen_ai.usage.cost": run.total_cost,
  };
  const span: Span = {
    trace: run.trace_id ?? parent?.trace ?? run.id,
    id: run.id,
    parent: run.parent_run_id ?? parent?.id,
    name: run.name ?? kind,
    startMs: run.start_time,
    endMs: run.end_time ?? run.start_time,
    error: run.error,
    attributes: {
      "langsmith.span.kind": kind,
      "gen_ai.prompt": run.inputs,
      "gen_ai.completion": run.outputs,
      "deployment.environment.name": metadata.environment,
      ...withPrefix("langsmith.metadata.", metadata),
      ...call,
      ...(kind === "tool" && { "gen_ai.tool.name": run.name, "gen_ai.tool.call.id": run.extra.tool_call_id }),
    },
    events: Object.entries(run.feedback_stats).flatMap(([name, stats]) => {
      const { avg, comments } = objectOf(stats);
      const value = numberOf(avg);
      return value === undefined ? [] : scoreEvent({ name, value, comment: listOf(comments).map(textOf).join("\n") });
    }),
  };
  return [span, ...listOf(run.child_runs).flatMap((child) => spansOf(objectOf(child), span))];
}

export const langSmith: Format = { name: "langsmith", fits: (row) => "runtype" in row, reader: () => spansOf };
