import type { HttpBindings } from "@hono/node-server";
import type { Hono } from "hono";
import type { Job } from "../runtime/jobs.js";
import type { ParsedInput, RouteName, RouteReply } from "../schemas/api/index.js";
import type { EventHandler } from "../signal-store/outbox/outbox.js";

export type App = Hono<{ Bindings: HttpBindings }>;

export interface Call {
  /** Who acts, for the history. */
  actor: string;
  /** Whether a single-sign-on proxy gave that name. */
  isSignedIn: boolean;
  /** Aborted when the client leaves, or the server stops waiting for the request. */
  signal: AbortSignal;
  /** Throws unless the caller also has this scope. */
  require(scope: "read" | "write"): void;
  /** Sends this in place of the handler's reply. */
  replyWithFile(text: string, headers: Record<string, string>): void;
}

export type Handlers = { [Name in RouteName]: (input: ParsedInput<Name>, call: Call) => Promise<RouteReply<Name>> };

/** One area of the product, as the server sees it. Every part is optional. */
export interface Feature {
  /** Served by the api role. */
  handlers?: Partial<Handlers>;
  /** For routes outside the API's table. It is called in every role. */
  mount?(app: App): void;
  jobs?: Job[];
  /** Gets each outbox event at least once and in order, in the alerts role. */
  onEvent?: EventHandler;
  /** Its part of a flush. Features flush in the order of their list. */
  flush?(result: RouteReply<"flush">): Promise<void>;
  /** The end of a flush, once every event has been handed over. */
  afterFlush?(): Promise<void>;
  /** Called once the HTTP port is bound. */
  start?(): Promise<void>;
  /** Called first on shutdown, so that it can cut its jobs short. The engines are still open. */
  stop?(): Promise<void>;
}
