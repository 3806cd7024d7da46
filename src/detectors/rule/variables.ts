import type { Environment } from "@marcbachmann/cel-js";
import { z } from "zod";
import {
  Feedback,
  ModelCall,
  Retrieval,
  RetrievedDocument,
  Session,
  SessionMessage,
  ToolCall,
} from "../../schemas/session.js";

// CEL tells one kind of object from another by its class.
class MessageValue {}
class ModelCallValue {}
class ToolCallValue {}
class DocumentValue {}
class FeedbackValue {}
class RetrievalValue {}

const OBJECT_TYPES = [
  { name: "Message", schema: SessionMessage, ctor: MessageValue },
  { name: "ModelCall", schema: ModelCall, ctor: ModelCallValue },
  { name: "ToolCall", schema: ToolCall, ctor: ToolCallValue },
  { name: "Document", schema: RetrievedDocument, ctor: DocumentValue },
  { name: "Retrieval", schema: Retrieval, ctor: RetrievalValue },
  { name: "Feedback", schema: Feedback, ctor: FeedbackValue },
];

export const SESSION_FIELDS = Object.keys(Session.shape);
export const STEP_FIELDS = [...new Set(OBJECT_TYPES.flatMap(({ schema }) => Object.keys(schema.shape)))];

/** Every number is a double, so that `inputTokens / outputTokens` keeps its fraction. */
function celTypeOf(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodDefault) return celTypeOf(schema.unwrap());
  if (schema instanceof z.ZodArray) return `list<${celTypeOf(schema.element)}>`;
  if (schema instanceof z.ZodRecord) return `map<string, ${celTypeOf(schema.valueType)}>`;
  if (schema instanceof z.ZodString || schema instanceof z.ZodEnum) return "string";
  if (schema instanceof z.ZodNumber) return "double";
  if (schema instanceof z.ZodBoolean) return "bool";
  if (schema instanceof z.ZodDate) return "google.protobuf.Timestamp";
  return OBJECT_TYPES.find((type) => type.schema === schema)?.name ?? "dyn";
}

const fieldsOf = (shape: z.core.$ZodShape): { name: string; type: string }[] =>
  Object.entries(shape).map(([name, schema]) => ({ name, type: celTypeOf(schema) }));

/** The variables of a rule, each with the fields of its elements if it is a list of steps. */
export const RULE_FIELDS = fieldsOf(Session.shape).map((field) => ({
  ...field,
  fields: fieldsOf(OBJECT_TYPES.find(({ name }) => field.type === `list<${name}>`)?.schema.shape ?? {}),
}));

export function declareSession(environment: Environment): void {
  for (const { name, schema, ctor } of OBJECT_TYPES) {
    const fields = Object.entries(schema.shape).map(([field, type]) => [field, celTypeOf(type)]);
    environment.registerType(name, { ctor, fields: Object.fromEntries(fields) });
    environment.registerOperator(`${name} == ${name}`, (left, right) => left === right);
  }
  for (const [name, type] of Object.entries(Session.shape)) environment.registerVariable(name, celTypeOf(type));
}

const converted = new WeakMap<Session, object>();

/** Converts a session once, however many rules read it. */
export function variablesOf(session: Session): object {
  let variables = converted.get(session);
  if (!variables) {
    variables = {
      ...session,
      messages: session.messages.map((message) => Object.assign(new MessageValue(), message)),
      asides: session.asides.map((message) => Object.assign(new MessageValue(), message)),
      feedback: session.feedback.map((one) => Object.assign(new FeedbackValue(), one)),
      modelCalls: session.modelCalls.map((call) => Object.assign(new ModelCallValue(), call)),
      toolCalls: session.toolCalls.map((call) => Object.assign(new ToolCallValue(), call)),
      retrievals: session.retrievals.map((retrieval) =>
        Object.assign(new RetrievalValue(), retrieval, {
          documents: retrieval.documents.map((document) => Object.assign(new DocumentValue(), document)),
        }),
      ),
    };
    converted.set(session, variables);
  }
  return variables;
}
