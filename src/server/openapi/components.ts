import { z } from "zod";
import * as alerts from "../../schemas/api/alerts.js";
import * as calibration from "../../schemas/api/calibration.js";
import * as cases from "../../schemas/api/cases.js";
import * as changes from "../../schemas/api/changes.js";
import * as discovery from "../../schemas/api/discovery.js";
import * as dispatch from "../../schemas/api/dispatch.js";
import * as measures from "../../schemas/api/measures.js";
import type { Route } from "../../schemas/api/route.js";
import * as sessions from "../../schemas/api/sessions.js";
import * as signals from "../../schemas/api/signals.js";
import * as status from "../../schemas/api/status.js";
import * as session from "../../schemas/session.js";

export type JsonSchema = z.core.JSONSchema.BaseSchema;

/** An object that one of these exports is a component of that name. Any other is written out where it is used. */
const MODULES = [
  alerts,
  calibration,
  cases,
  changes,
  discovery,
  dispatch,
  measures,
  session,
  sessions,
  signals,
  status,
];

export const componentUri = (name: string): string => `#/components/schemas/${name}`;

function describeDates({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodTypes; jsonSchema: JsonSchema }): void {
  if (zodSchema._zod.def.type === "date") Object.assign(jsonSchema, { type: "string", format: "date-time" });
  // The format says the same as zod's long pattern, and code generators understand it.
  if (jsonSchema.format === "date-time" || jsonSchema.format === "date") delete jsonSchema.pattern;
}

/** What a caller may send, so a field with a default is optional. */
export function inputSchema(input: z.ZodObject): JsonSchema {
  const { $schema, ...schema } = z.toJSONSchema(input, {
    io: "input",
    unrepresentable: "any",
    override: describeDates,
  });
  return schema;
}

export interface ReplyComponents {
  schemas: Record<string, JsonSchema>;
  nameOf(reply: z.ZodType): string;
}

export function replyComponents(routes: Record<string, Route>): ReplyComponents {
  const registry = z.registry<{ id: string }>();
  const register = (id: string, schema: unknown): void => {
    if (schema instanceof z.ZodObject && !registry.has(schema)) registry.add(schema, { id });
  };
  for (const module of MODULES) for (const [name, schema] of Object.entries(module)) register(name, schema);
  for (const [name, { reply }] of Object.entries(routes)) {
    if (!registry.has(reply)) registry.add(reply, { id: `${name.replace(/^./, (first) => first.toUpperCase())}Reply` });
  }
  const { schemas } = z.toJSONSchema(registry, {
    uri: componentUri,
    unrepresentable: "any",
    override(context) {
      describeDates(context);
      // A later release may add fields to a reply, which must not break a generated client.
      if (context.jsonSchema.additionalProperties === false) delete context.jsonSchema.additionalProperties;
    },
  });
  return {
    schemas: Object.fromEntries(Object.entries(schemas).map(([name, { $schema, $id, ...schema }]) => [name, schema])),
    nameOf: (reply) => registry.get(reply)?.id ?? "",
  };
}
