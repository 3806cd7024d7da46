import { createHash } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import type { Config } from "../schemas/config/index.js";
import type { Scope } from "../schemas/config/privacy.js";
import { AccessError, InputError } from "../schemas/errors.js";
import { createConcealer } from "./secrets.js";
import { isLoopback, refusalOfSite } from "./sites.js";

export interface Access {
  /** Refuses requests that another site's page made. */
  guard: MiddlewareHandler;
  /** Throws `AccessError` unless the header's token has the scope. Gives the token's name, if tokens are in use. */
  authorize(scope: Scope, authorization: string | undefined): string | undefined;
  /** Hides the secrets of the settings, in plain text or in JSON. */
  conceal(text: string): string;
}

/** Tokens are looked up by their hash, so the time that a lookup takes says nothing about them. */
const digestOf = (token: string): string => createHash("sha256").update(token).digest("base64");

const HOW_TO_SEND =
  "Set SIGNALS_TOKEN for the command, or OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20TOKEN for an exporter.";

function tokensByDigest({ tokens }: Config): Map<string, { name: string; scopes: Scope[] }> {
  const byDigest = new Map<string, { name: string; scopes: Scope[] }>();
  for (const [name, { token, scopes }] of Object.entries(tokens)) {
    const twin = byDigest.get(digestOf(token));
    if (twin) throw new InputError(`tokens.${twin.name} and tokens.${name} have the same value. Give each its own.`);
    byDigest.set(digestOf(token), { name, scopes });
  }
  return byDigest;
}

export function createAccess({ config, host }: { config: Config; host: string }): Access {
  const tokens = tokensByDigest(config);
  if (!tokens.size && !isLoopback(host)) {
    throw new InputError(
      `Listening on ${host || "every address"} would let anyone on the network read the conversations. ` +
        "Add tokens to signals.yaml first:\n\n" +
        `tokens:\n  agent: { token: "\${INGEST_TOKEN}", scopes: [ingest] }\n` +
        `  team: { token: "\${TEAM_TOKEN}", scopes: [read, write] }`,
    );
  }
  return {
    conceal: createConcealer(config),

    async guard({ req, env }, next) {
      // A browser adds no token by itself, so with tokens another site's page can do nothing anyway.
      const refusal = tokens.size ? undefined : refusalOfSite(req, config.publicUrl);
      if (refusal) throw new AccessError(refusal, 403);
      env.outgoing.setHeader("x-frame-options", "DENY").setHeader("x-content-type-options", "nosniff");
      await next();
    },

    authorize(scope, authorization) {
      if (!tokens.size) return undefined;
      const sent = /^Bearer +(\S+)$/i.exec(authorization?.trim() ?? "")?.[1];
      if (!sent) throw new AccessError(`This server needs a bearer token. ${HOW_TO_SEND}`, 401);
      const token = tokens.get(digestOf(sent));
      if (!token) throw new AccessError("The token is none of those under tokens in the server's settings.", 401);
      if (token.scopes.includes(scope)) return token.name;
      throw new AccessError(`The token "${token.name}" lacks the ${scope} scope. Use one that has it.`, 403);
    },
  };
}
