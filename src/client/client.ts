import { type RouteInput, type RouteName, type RouteReply, routes } from "../schemas/api/index.js";
import { ACTOR_HEADER, type Route } from "../schemas/api/route.js";

export interface ClientOptions {
  url: string;
  token?: string | undefined;
  /** The name to record in a signal's history. */
  actor?: string | undefined;
  /** Ends the requests that are under way. */
  signal?: AbortSignal | undefined;
}

/** One method for each route of the API. */
export type Client = {
  [Name in RouteName]: (
    ...input: Record<string, never> extends RouteInput<Name> ? [RouteInput<Name>?] : [RouteInput<Name>]
  ) => Promise<RouteReply<Name>>;
};

export class ApiError extends Error {
  override readonly name: string = "ApiError";

  /** `status` is 0 when the server was not reached. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** `error` is what `fetch` threw. Its cause tells a bad certificate or host name from a server that is not running. */
export function unreachable(url: string, error: unknown): ApiError {
  const code: unknown = error instanceof Error && Object(error.cause).code;
  const why = code && code !== "ECONNREFUSED" ? ` (${code})` : "";
  const help = "Start one with `signals serve`, or name another with --url or SIGNALS_URL.";
  return new ApiError(`No Signals server answers at ${url}${why}. ${help}`, 0);
}

function requestOf(route: Route, input: Record<string, unknown>): { path: string; body?: string } {
  const rest = { ...input };
  const path = route.path.replace(/:(\w+)/g, (_, name: string) => {
    delete rest[name];
    return encodeURIComponent(String(input[name]));
  });
  if (route.method !== "GET") return { path, body: JSON.stringify(rest) };
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(rest)) if (value !== undefined) query.set(name, String(value));
  return { path: query.size ? `${path}?${query}` : path };
}

async function call(options: ClientOptions, route: Route, input: Record<string, unknown>): Promise<unknown> {
  const { path, body } = requestOf(route, input);
  // Without this, a proxy whose sign-in has expired would answer with its login page.
  const headers: Record<string, string> = { accept: "application/json" };
  if (body) headers["content-type"] = "application/json";
  if (options.token) headers.authorization = `Bearer ${options.token}`;
  if (options.actor) headers[ACTOR_HEADER] = encodeURIComponent(options.actor);
  const request = { method: route.method, headers, body, signal: options.signal };
  const response = await fetch(options.url.replace(/\/+$/, "") + path, request).catch((error: unknown) => {
    throw unreachable(options.url, error);
  });
  const reply: unknown = await response.json().catch(() => undefined);
  if (response.ok && reply !== undefined) return route.reply.parse(reply);
  const explained = typeof reply === "object" && reply !== null && "error" in reply;
  const fallback = `${options.url} answered ${response.status}, and not as a Signals API does. Check the address.`;
  throw new ApiError(explained ? String(reply.error) : fallback, response.status);
}

export function createClient(options: ClientOptions): Client {
  const methods = Object.entries<Route>(routes).map(([name, route]) => [
    name,
    (input: Record<string, unknown> = {}) => call(options, route, input),
  ]);
  return Object.fromEntries(methods) as Client;
}
