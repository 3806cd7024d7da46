import { z } from "zod";
import { DetectorKind, SignalDefinition, SignalId } from "../signal.js";
import { Timestamp } from "../time.js";
import { route } from "./route.js";
import { SessionFilters } from "./search.js";
import { Applied, WriterSource } from "./signals.js";

const id = z.string();
const yaml = z.string().max(8_000_000).describe("The text of a signal file");

/** Who last changed a definition, and from where. */
export const Writer = z.object({ source: WriterSource, actor: z.string(), at: Timestamp });
export type Writer = z.infer<typeof Writer>;

export const SignalText = z.object({
  id: z.string(),
  /** With a script's text and the example sessions in place. */
  yaml: z.string(),
  definition: SignalDefinition,
  revision: z.string().describe("Changes with the definition. Send it back as basedOn."),
  writtenBy: Writer,
  hadFile: z.boolean().describe("It has been applied from a file at some time"),
  ignored: z.boolean(),
  formerIds: z.array(z.string()),
});
export type SignalText = z.infer<typeof SignalText>;

export const Problem = z.object({ line: z.number(), message: z.string() });
export type Problem = z.infer<typeof Problem>;

export const Checked = z.object({
  problems: z.array(Problem),
  /** Both are null while there is a problem. Pass `signal` to the preview. */
  signal: SignalDefinition.nullable(),
  plan: Applied.nullable(),
});
export type Checked = z.infer<typeof Checked>;

/** A signal file for a person to review. Nothing has been saved. */
export const Draft = z.object({
  id: z.string(),
  yaml: z.string(),
  notes: z.array(z.string()),
  sessions: z.array(z.string()).describe("The keys of sessions that it should match. Pass them to the preview"),
});
export type Draft = z.infer<typeof Draft>;

export const BuiltIn = z.object({
  id: z.string(),
  name: z.string(),
  definition: z.string(),
  detectorKind: DetectorKind,
  tags: z.array(z.string()),
  yaml: z.string(),
  added: z.boolean().describe("The server has a signal with this id"),
});
export type BuiltIn = z.infer<typeof BuiltIn>;

/** `fields` are those of a list's elements. */
const Field = z.object({ name: z.string(), type: z.string() });
export const RuleFields = z.object({ fields: z.array(Field.extend({ fields: z.array(Field) })) });
export type RuleFields = z.infer<typeof RuleFields>;

const edited = {
  yaml,
  editing: z.string().optional().describe("The id of the signal that is being edited. Without it the id must be new."),
  basedOn: z.string().optional().describe("The revision that the edit started from"),
};

export const editingRoutes = {
  getSignalFile: route({
    method: "GET",
    path: "/api/signals/:id/file",
    summary: "A signal as the text of a file, and who last wrote it",
    scope: "read",
    input: z.object({ id }),
    reply: SignalText,
  }),
  listSignalFiles: route({
    method: "GET",
    path: "/api/signal-files",
    summary: "Every signal as the text of a file",
    scope: "read",
    input: z.object({}),
    reply: z.object({ signals: z.array(SignalText) }),
  }),
  checkSignalFile: route({
    method: "POST",
    path: "/api/check",
    summary: "Find the mistakes in the text of a signal file, and say what saving it would change",
    scope: "read",
    input: z.strictObject(edited),
    reply: Checked,
  }),
  saveSignalFile: route({
    method: "POST",
    path: "/api/signals",
    summary: "Save the text of a signal file from the screen. If someone else saved first, the change is conflict",
    scope: "write",
    input: z.strictObject({ ...edited, backfill: z.boolean().default(true) }),
    reply: Applied,
  }),
  renameSignal: route({
    method: "POST",
    path: "/api/signals/:id/rename",
    summary: "Give a signal another id. It keeps its verdicts, history, labels, cases and links",
    scope: "write",
    input: z.strictObject({ id, newId: SignalId }),
    reply: z.object({ id: z.string(), formerId: z.string() }),
  }),
  deleteSignal: route({
    method: "DELETE",
    path: "/api/signals/:id",
    summary: "Delete a signal with its history, labels and cases, and close its open pages",
    scope: "write",
    input: z.strictObject({ id, dryRun: z.union([z.boolean(), z.stringbool()]).default(false) }),
    reply: z.object({ id: z.string(), dryRun: z.boolean(), labels: z.number(), cases: z.number() }),
  }),
  draftSignal: route({
    method: "POST",
    path: "/api/drafts",
    summary: "Draft a signal from one of a search, a session and a sentence. A sentence needs the write scope",
    scope: "read",
    input: z.strictObject({
      search: SessionFilters.optional(),
      session: z.string().optional().describe("A session's id or key"),
      seq: z.int().min(0).optional().describe("The step of that session that shows the failure"),
      sentence: z.string().trim().min(1).max(4000).optional().describe("The judge's model turns it into a draft"),
      model: z.string().min(1).optional().describe("Default: that of another judge, or gpt-4o-mini"),
    }),
    reply: Draft,
  }),
  listBuiltIns: route({
    method: "GET",
    path: "/api/built-ins",
    summary: "The signals that ship with the product",
    scope: "read",
    input: z.object({}),
    reply: z.object({ signals: z.array(BuiltIn) }),
  }),
  listRuleFields: route({
    method: "GET",
    path: "/api/rule-fields",
    summary: "The fields that a rule can read, with their CEL types",
    scope: "read",
    input: z.object({}),
    reply: RuleFields,
  }),
};
