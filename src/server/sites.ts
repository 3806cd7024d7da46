/** What keeps other sites' pages away from a server that has no tokens, or that a browser is signed in to. */
import { BlockList, isIP } from "node:net";
import type { HonoRequest } from "hono";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export function isLoopback(host: string): boolean {
  const family = isIP(host);
  return family ? LOOPBACK.check(host, family === 6 ? "ipv6" : "ipv4") : host.toLowerCase() === "localhost";
}

/** Names that nobody can register, by which a browser or a container reaches this machine. */
const LOCAL_NAME = /\.localhost$|^host\.(?:docker|containers)\.internal$/;

/** Why the request must be refused, or undefined. */
export function refusalOfSite(request: HonoRequest, publicUrl: string | undefined): string | undefined {
  const [target, own] = [new URL(request.url), publicUrl ? new URL(publicUrl) : undefined];
  const name = target.hostname.replace(/^\[|\]$/g, "");
  // A page can point its own name at loopback (DNS rebinding), but an address in its place would be another origin.
  if (!isIP(name) && !isLoopback(name) && !LOCAL_NAME.test(name) && target.hostname !== own?.hostname) {
    return "Without tokens this server answers only to localhost. To use another name, set publicUrl or add tokens.";
  }
  return refusalOfOrigin(request, [target.origin, own?.origin]);
}

/** Why a request that a browser may have made for another site's page must be refused, or undefined. */
export function refusalOfOrigin(request: HonoRequest, own: (string | undefined)[]): string | undefined {
  const origin = request.header("origin");
  const isForeign = origin
    ? !own.includes(origin)
    : ["cross-site", "same-site"].includes(request.header("sec-fetch-site") ?? "");
  // A link in a page on Slack comes from another site too, but that site never sees the answer.
  const isLink = request.method === "GET" && request.header("sec-fetch-dest") === "document";
  return isForeign && !isLink ? "Another site's page may not use this server." : undefined;
}
