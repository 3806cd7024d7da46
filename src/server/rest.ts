/** Serves the table of routes. */
import type { IncomingMessage } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import type { z } from "zod";
import { routes } from "../schemas/api/index.js";
import { ACTOR_HEADER, type Route } from "../schemas/api/route.js";
import { InputError } from "../schemas/errors.js";
import type { Access } from "./access.js";
import type { App, Call, Handlers } from "./feature.js";

/** A signal with its example sessions is the largest thing that the API takes. */
const MAX_BODY_MIB = 16;
const MAX_ACTOR_LENGTH = 200;

type RequestContext = Context<{ Bindings: HttpBindings }>;

/** Hono's `bodyLimit` fails on a request with no Content-Length, unless its adapter may replace the global `Request`. */
async function textOf(incoming: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    length += chunk.length;
    if (length > MAX_BODY_MIB * 2 ** 20) {
      throw new HTTPException(413, { message: `The request is over the limit of ${MAX_BODY_MIB} MiB.` });
    }
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

async function bodyOf({ req, env }: RequestContext): Promise<object> {
  const text = req.method === "GET" ? "" : await textOf(env.incoming);
  if (!text.trim()) return {};
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch {
    throw new InputError("The request's body is not valid JSON.");
  }
  if (typeof body === "object" && body !== null && !Array.isArray(body)) return body;
  throw new InputError("The request's body must be a JSON object.");
}

/** A field that takes a list may be repeated. Of any other, the first counts. */
function queryOf({ req }: RequestContext, { shape }: z.ZodObject): Record<string, unknown> {
  const lists = Object.entries(req.queries()).filter(
    ([name, values]) => values.length > 1 && Object.hasOwn(shape, name) && shape[name].safeParse(values).success,
  );
  return { ...req.query(), ...Object.fromEntries(lists) };
}

async function inputOf(request: RequestContext, schema: z.ZodObject): Promise<unknown> {
  const given: Record<string, unknown> = { ...queryOf(request, schema), ...(await bodyOf(request)) };
  for (const [name, value] of Object.entries<string>(request.req.param())) {
    if ((given[name] ?? value) !== value) throw new InputError(`${name}: the path and the body disagree.`);
    given[name] = value;
  }
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => [path.join("."), message].filter(Boolean).join(": "));
  throw new InputError(problems.slice(0, 10).join("\n"));
}

function claimedActor({ req }: RequestContext): string {
  try {
    return decodeURIComponent(req.header(ACTOR_HEADER) ?? "").slice(0, MAX_ACTOR_LENGTH);
  } catch {
    throw new InputError(`The header ${ACTOR_HEADER} must be percent-encoded UTF-8.`);
  }
}

function callOf(request: RequestContext, route: Route, access: Access): Omit<Call, "replyWithFile"> {
  const { token, person } = access.admit(route.scope, request);
  const name = person?.slice(0, MAX_ACTOR_LENGTH) ?? claimedActor(request);
  return {
    // Anyone can claim a name, so the history also says which token was used.
    actor: name && token ? `${name} (token ${token})` : name || (token ? `token ${token}` : "api"),
    isSignedIn: person !== undefined,
    signal: request.req.raw.signal,
    require: (scope) => void access.admit(scope, request),
  };
}

export function mountRoutes(app: App, handlers: Partial<Handlers>, access: Access): void {
  // Each handler was checked against its own route's types where it was written.
  const byName = handlers as Record<string, ((input: unknown, call: Call) => Promise<object>) | undefined>;
  for (const [name, route] of Object.entries<Route>(routes)) {
    const handle = byName[name];
    if (!handle) continue;
    app.on(route.method, route.path, async (request) => {
      let file: { text: string; headers: Record<string, string> } | undefined;
      const call: Call = {
        ...callOf(request, route, access),
        replyWithFile(text, headers) {
          file = { text, headers };
        },
      };
      const reply = await handle(await inputOf(request, route.input), call);
      const { text, headers } = file ?? {
        text: JSON.stringify(reply),
        headers: { "content-type": "application/json" },
      };
      return request.body(access.conceal(text), 200, { ...headers, "cache-control": "no-store" });
    });
  }
}
