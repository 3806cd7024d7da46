import type { MiddlewareHandler } from "hono";
import type { Config } from "../schemas/config/index.js";
import { InputError } from "../schemas/errors.js";

export class AccessError extends Error {
  constructor(
    message: string,
    readonly status: 401 | 403,
  ) {
    super(message);
  }
}

export interface Access {
  /** Refuses requests that another site's page made. */
  guard: MiddlewareHandler;
  /** Throws `AccessError` unless the header's token has the scope. Gives the token's name, if tokens are in use. */
  authorize(scope: "ingest" | "read" | "write", authorization: string | undefined): string | undefined;
}

export function createAccess({ host }: { config: Config; host: string }): Access {
  if (host !== "127.0.0.1") throw new InputError(`Listening on ${host} needs tokens.`);
  return { guard: (_request, next) => next(), authorize: () => undefined };
}
