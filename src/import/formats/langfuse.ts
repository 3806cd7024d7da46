/** Langfuse's traces, observations and scores: nested as its API gives them, or in files of their own as it exports them. */
import { z } from "zod";
import { isObject, type JsonObject, listOf, numberOf, parsed } from "../../collector/json.js";
import { amount, anything, data, folded, foldedRow, id, map, readRow, text, time, withPrefix } from "../fields.js";
import type { Attributes, LooseScore, Span } from "../otlp.js";
import type { Format } from "./format.js";

const common = { id, name: text, input: anything, output: anything, metadata: map };
const identity = { sessionId: text, userId: text, release: text, environment: text };

const Trace = z.object({ ...common, ...identity, timestamp: time, observations: data, scores: data });

const Observation = z.object({
  ...common,
  ...identity,
  traceId: id,
  parentObservationId: text,
  type: id,
  startTime: time,
  endTime: time.optional(),
  level: text,
  statusMessage: text,
  model: text,
  providedModelName: text,
  usage: map,
  usageDetails: map,
  costDetails: map,
  totalCost: amount,
  calculatedTotalCost: amount,
  promptName: text,
  promptVersion: text,
});

const Score = z.object({
  name: id,
  value: anything,
  stringValue: text,
  dataType: text,
  comment: text,
  timestamp: time,
  traceId: text,
  sessionId: text,
  environment: text,
  subject: map,
});

/** Every project has this environment, which stands for none. */
const namedEnvironment = (name: string | undefined): string | undefined => (name === "default" ? undefined : name);

function identityOf(row: z.infer<z.ZodObject<typeof identity>>): Attributes {
  return {
    "langfuse.session.id": row.sessionId,
    "langfuse.user.id": row.userId,
    "langfuse.release": row.release,
    "langfuse.environment": namedEnvironment(row.environment),
  };
}

function rootOf(trace: string, atMs: number): Span {
  return { trace, id: `trace ${trace}`, name: "", startMs: atMs, endMs: atMs, attributes: {} };
}

function readScore(row: JsonObject): LooseScore[] {
  const { name, comment, timestamp, subject, ...score } = readRow(Score, row);
  // A category's number is 0 unless the project has given it one.
  const isLabel = score.dataType?.toUpperCase() === "CATEGORICAL" && !numberOf(score.value);
  const number = typeof score.value === "boolean" ? Number(score.value) : numberOf(score.value);
  const value = (isLabel ? undefined : number) ?? score.stringValue ?? String(score.value);
  const about = (kind: string): string | undefined => (subject.kind === kind ? String(subject.id) : undefined);
  const trace = score.traceId ?? about("trace") ?? (subject.traceId ? String(subject.traceId) : undefined);
  const sessionId = score.sessionId ?? about("session");
  const environment = namedEnvironment(score.environment);
  return trace || sessionId ? [{ name, value, comment, trace, sessionId, environment, atMs: timestamp }] : [];
}

function readObservation(row: JsonObject): Span[] {
  const one = readRow(Observation, row);
  const root = rootOf(one.traceId, one.startTime);
  const usage = Object.keys(one.usageDetails).length ? one.usageDetails : one.usage;
  const span: Span = {
    ...root,
    id: one.id,
    parent: one.parentObservationId ?? root.id,
    name: one.name ?? one.type,
    endMs: one.endTime ?? one.startTime,
    attributes: {
      ...identityOf(one),
      ...withPrefix("langfuse.observation.metadata.", one.metadata),
      ...withPrefix("langfuse.observation.", {
        type: one.type.toLowerCase(),
        input: one.input ?? null,
        output: one.output ?? null,
        level: one.level ?? null,
        status_message: one.statusMessage ?? null,
        "model.name": one.model ?? one.providedModelName ?? null,
        "prompt.name": one.promptName ?? null,
        "prompt.version": one.promptVersion ?? null,
        usage_details: /^generation$/i.test(one.type) ? usage : null,
      }),
      "gen_ai.usage.cost": (numberOf(one.costDetails.total) ?? one.totalCost ?? one.calculatedTotalCost) || undefined,
    },
  };
  // The trace's own row may never come. If it does, it is the fuller version of this root, and wins.
  return one.parentObservationId ? [span] : [span, root];
}

/** The export of the traces table has a column for each score, with a list of its values. */
function scoreColumns(row: JsonObject, trace: string, atMs: number): LooseScore[] {
  return Object.entries(row).flatMap(([name, cell]) => {
    const value = listOf(parsed(cell)).at(-1);
    const isScore = typeof value === "number" && !["input", "output", "metadata", "tags"].includes(folded(name));
    return isScore ? { name, value, trace, sessionId: undefined, environment: undefined, atMs } : [];
  });
}

function readTrace(row: JsonObject): (Span | LooseScore)[] {
  const trace = readRow(Trace, row);
  const root = rootOf(trace.id, trace.timestamp);
  const inTrace = (list: typeof trace.scores): JsonObject[] =>
    listOf(list).flatMap((one) =>
      isObject(one) ? { traceId: trace.id, timestamp: trace.timestamp, ...foldedRow(one) } : [],
    );
  const spans = inTrace(trace.observations)
    .flatMap(readObservation)
    .filter(({ parent }) => parent);
  const attributes = {
    ...identityOf(trace),
    ...trace.metadata,
    "gen_ai.operation.name": trace.input === undefined ? undefined : "invoke_agent",
    "langfuse.trace.name": trace.name ?? "trace",
    "langfuse.trace.input": trace.input,
    "langfuse.trace.output": trace.output,
  };
  const endMs = spans.reduce((latest, span) => Math.max(latest, span.endMs), root.endMs);
  const scores = [...inTrace(trace.scores).flatMap(readScore), ...scoreColumns(row, trace.id, trace.timestamp)];
  return [{ ...root, name: trace.name ?? "trace", endMs, attributes }, ...spans, ...scores];
}

const isObservation = (row: JsonObject): boolean => "traceid" in row && "type" in row && "starttime" in row;
const isScore = (row: JsonObject): boolean =>
  "name" in row && ("datatype" in row || ("source" in row && "value" in row));
const TRACE_ONLY = ["observations", "htmlpath", "bookmarked", "projectid", "public", "tags", "sessionid"];

export const langfuse: Format = {
  name: "langfuse",
  fits: (row) =>
    isObservation(row) || isScore(row) || ("id" in row && "timestamp" in row && TRACE_ONLY.some((key) => key in row)),
  reader: (_, warn) => (row) => {
    const given = foldedRow(row);
    if (isObservation(given)) return readObservation(row);
    if (typeof listOf(given.observations)[0] === "string")
      warn(
        "Its traces list only the ids of their observations. Import the observations too, or there are no tool calls.",
      );
    return isScore(given) ? readScore(row) : readTrace(row);
  },
};
