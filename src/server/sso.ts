/** The person whom a single-sign-on proxy vouches for. Anyone can send its headers, so they count only with its secret. */
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { SsoSettings } from "../schemas/config/sso.js";
import { AccessError } from "../schemas/errors.js";

const SECRET_HEADER = "x-signals-proxy-secret";

type Headers = IncomingMessage["headersDistinct"];

export interface Person {
  name: string;
  scopes: Set<string>;
}

const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest();

/** nginx can add any header. oauth2-proxy alone can add only a password, with --basic-auth-password. */
function secretsIn(headers: Headers): string[] {
  const basic = /^Basic +(\S+)$/i.exec(headers.authorization?.[0] ?? "")?.[1];
  const credentials = Buffer.from(basic ?? "", "base64").toString();
  // The name before it may hold a colon, as a subject of OpenID Connect can.
  const passwords = [credentials.indexOf(":"), credentials.lastIndexOf(":")].map((at) => credentials.slice(at + 1));
  return [...(headers[SECRET_HEADER] ?? []), ...(basic ? passwords : [])];
}

/** Node reads a header's bytes as Latin-1, and proxies write UTF-8. */
const valuesOf = (headers: Headers, name: string): string[] =>
  (headers[name.toLowerCase()] ?? []).map((value) => Buffer.from(value, "latin1").toString().trim());

/** Undefined unless the request proves that it came through the proxy, and names someone. */
export function personOf(headers: Headers, sso: SsoSettings): Person | undefined {
  if (!secretsIn(headers).some((sent) => timingSafeEqual(digestOf(sent), digestOf(sso.secret)))) return undefined;
  const [name, another] = valuesOf(headers, sso.userHeader);
  if (another !== undefined) {
    throw new AccessError(`${sso.userHeader} came twice. The proxy must replace that header, not add to it.`, 401);
  }
  if (!name) return undefined;
  const groups = valuesOf(headers, sso.groupsHeader).flatMap((list) => list.split(",").map((group) => group.trim()));
  const granted = Object.entries(sso.groups).flatMap(([group, scopes]) => (groups.includes(group) ? scopes : []));
  return { name, scopes: new Set([...sso.scopes, ...granted]) };
}

/** Why a request that has no token names nobody. It does not tell a wrong secret from a missing one. */
export function signInHelp({ userHeader }: SsoSettings): string {
  return (
    "Sign in through this server's proxy, or send a bearer token. " +
    `The proxy must send ${userHeader}, and sso.secret as X-Signals-Proxy-Secret or as the Basic password.`
  );
}
