import type { z } from "zod";

/**
 * One definition behind REST, OpenAPI, the typed client and MCP. `input` is one flat object: fields named in the path
 * go there, and the rest go in the query of a GET or else in the JSON body.
 */
export interface Route<Input extends z.ZodObject = z.ZodObject, Reply extends z.ZodType = z.ZodType> {
  method: "GET" | "POST" | "PUT" | "DELETE";
  path: string;
  summary: string;
  /** The token scope that it needs. */
  scope: "read" | "write" | "ingest";
  input: Input;
  reply: Reply;
}

export function route<Input extends z.ZodObject, Reply extends z.ZodType>(
  definition: Route<Input, Reply>,
): Route<Input, Reply> {
  return definition;
}

/** Names who acts, for the history. Percent-encoded, since a header holds only ASCII. */
export const ACTOR_HEADER = "x-signals-actor";
