import { routes } from "../../schemas/api/index.js";
import { ACTOR_HEADER, type Route } from "../../schemas/api/route.js";
import { componentUri, inputSchema, type JsonSchema, replyComponents } from "./components.js";

const PATH_PARAMETER = /:(\w+)/g;

const FAILURES = {
  400: ["BadInput", "The input is wrong, and the message says how"],
  401: ["NoToken", "The server needs a token, and none was sent or it is unknown"],
  403: ["Forbidden", "The token lacks the scope"],
  404: ["NotFound", "The named signal, session or case does not exist"],
  503: ["Unavailable", "Nothing is wrong with the request: send it again later"],
} as const;

const ACTOR_PARAMETER = {
  name: ACTOR_HEADER,
  in: "header",
  description: "Who acts, for the history. Percent-encoded.",
  schema: { type: "string" },
};

const json = (schema: JsonSchema): object => ({ "application/json": { schema } });

/** Splits a route's flat input as the router joins it: the path first, then the query of a GET or else the body. */
function requestOf(route: Route): { parameters: object[]; requestBody?: object } {
  const inPath = new Set([...route.path.matchAll(PATH_PARAMETER)].map(([, name]) => name));
  const { properties = {}, required = [], ...whole } = inputSchema(route.input);
  const fields = Object.entries(properties);
  const inBody = route.method === "GET" ? [] : fields.filter(([name]) => !inPath.has(name));
  const parameters = fields
    .filter((field) => !inBody.includes(field))
    .map(([name, schema]) => ({
      name,
      in: inPath.has(name) ? "path" : "query",
      required: required.includes(name),
      description: typeof schema === "object" ? schema.description : undefined,
      schema,
    }));
  const needed = required.filter((name) => !inPath.has(name));
  const body = json({ ...whole, properties: Object.fromEntries(inBody), required: needed });
  return {
    parameters: route.scope === "write" ? [...parameters, { $ref: "#/components/parameters/Actor" }] : parameters,
    requestBody: inBody.length > 0 ? { required: needed.length > 0, content: body } : undefined,
  };
}

function operationOf(name: string, route: Route, replyName: string): object {
  const failures = Object.entries(FAILURES).map(([code, [id]]) => [code, { $ref: `#/components/responses/${id}` }]);
  return {
    operationId: name,
    summary: route.summary,
    description: `Token scope: ${route.scope}.`,
    tags: [route.path.split("/")[2]],
    ...requestOf(route),
    responses: {
      200: { description: "Done", content: json({ $ref: componentUri(replyName) }) },
      ...Object.fromEntries(failures),
    },
  };
}

/** OpenAPI 3.1 for the route table. */
export function openApiDocument(version: string): object {
  const { schemas, nameOf } = replyComponents(routes);
  const paths: Record<string, Record<string, object>> = {};
  for (const [name, route] of Object.entries<Route>(routes)) {
    const path = route.path.replace(PATH_PARAMETER, "{$1}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(name, route, nameOf(route.reply)) };
  }
  const failure = json({ $ref: componentUri("Failure") });
  return {
    openapi: "3.1.0",
    info: {
      title: "Signals",
      version,
      description: "Spans go to POST /v1/traces and log records to POST /v1/logs, as OTLP specifies.",
      license: { name: "MIT", identifier: "MIT" },
    },
    // The empty requirement stands for a server that has no tokens.
    security: [{ token: [] }, {}],
    paths,
    components: {
      schemas: {
        ...schemas,
        Failure: { type: "object", properties: { error: { type: "string" } }, required: ["error"] },
      },
      responses: Object.fromEntries(
        Object.values(FAILURES).map(([id, description]) => [id, { description, content: failure }]),
      ),
      parameters: { Actor: ACTOR_PARAMETER },
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
    },
  };
}
