import { createHash } from "node:crypto";
import type { HttpBindings } from "@hono/node-server";
import type { Context, MiddlewareHandler } from "hono";
import type { Config } from "../schemas/config/index.js";
import type { Scope } from "../schemas/config/privacy.js";
import { AccessError, InputError } from "../schemas/errors.js";
import { createConcealer } from "./secrets.js";
import { isLoopback, refusalOfOrigin, refusalOfSite } from "./sites.js";
import { personOf, signInHelp } from "./sso.js";

/** Both are missing on a server that is open to all. */
export interface Caller {
  /** The name of the token that was sent. */
  token?: string | undefined;
  /** Whom the single-sign-on proxy vouches for. */
  person?: string | undefined;
}

export interface Access {
  /** Refuses requests that another site's page made. */
  guard: MiddlewareHandler;
  /** Throws `AccessError` unless the header's token has the scope. Gives the token's name, if tokens are in use. */
  authorize(scope: Scope, authorization: string | undefined): string | undefined;
  /** As `authorize`, for a request that a person who is signed in at the proxy may make too. */
  admit(scope: Scope, request: Context<{ Bindings: HttpBindings }>): Caller;
  /** Hides the secrets of the settings, in plain text or in JSON. */
  conceal(text: string): string;
}

/** Tokens are looked up by their hash, so the time that a lookup takes says nothing about them. */
const digestOf = (token: string): string => createHash("sha256").update(token).digest("base64");

const bearerOf = (authorization = ""): string | undefined => /^Bearer +(\S+)$/i.exec(authorization.trim())?.[1];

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
  const { sso, publicUrl } = config;
  const isOpen = !tokens.size && !sso;
  if (sso && !publicUrl) {
    throw new InputError("sso needs publicUrl, the address that people open, to tell this site's pages from others'.");
  }
  if (sso && tokens.has(digestOf(sso.secret))) {
    throw new InputError("sso.secret is also a token, whose holder could pass for anyone. Give it a value of its own.");
  }
  if (isOpen && !isLoopback(host)) {
    throw new InputError(
      `Listening on ${host || "every address"} would let anyone on the network read the conversations. ` +
        "Add tokens to signals.yaml first:\n\n" +
        `tokens:\n  agent: { token: "\${INGEST_TOKEN}", scopes: [ingest] }\n` +
        `  team: { token: "\${TEAM_TOKEN}", scopes: [read, write] }`,
    );
  }

  function authorize(scope: Scope, authorization: string | undefined): string | undefined {
    if (isOpen) return undefined;
    const sent = bearerOf(authorization);
    if (!sent) throw new AccessError(`This server needs a bearer token. ${HOW_TO_SEND}`, 401);
    const token = tokens.get(digestOf(sent));
    if (!token) throw new AccessError("The token is none of those under tokens in the server's settings.", 401);
    if (token.scopes.includes(scope)) return token.name;
    throw new AccessError(`The token "${token.name}" lacks the ${scope} scope. Use one that has it.`, 403);
  }

  return {
    conceal: createConcealer(config),
    authorize,

    async guard({ req, env }, next) {
      // A browser adds no token by itself, so with tokens another site's page can do nothing anyway.
      const refusal = isOpen && refusalOfSite(req, publicUrl);
      if (refusal) throw new AccessError(refusal, 403);
      env.outgoing.setHeader("x-frame-options", "DENY").setHeader("x-content-type-options", "nosniff");
      await next();
    },

    admit(scope, { req, env }) {
      const authorization = req.header("authorization");
      const sent = bearerOf(authorization);
      const person = sso && personOf(env.incoming.headersDistinct, sso);
      if (sso && !person && !sent) throw new AccessError(signInHelp(sso), 401);
      // A proxy may pass on its identity provider's token, which is none of ours.
      if (!person || (sent && tokens.has(digestOf(sent)))) {
        return { token: authorize(scope, authorization), person: person?.name };
      }
      const refusal = refusalOfOrigin(req, [publicUrl && new URL(publicUrl).origin]);
      if (refusal) throw new AccessError(`${refusal} Its own address is ${publicUrl}.`, 403);
      if (person.scopes.has(scope)) return { person: person.name };
      throw new AccessError(`${person.name} lacks the ${scope} scope. Ask for a group that sso.groups gives it.`, 403);
    },
  };
}
