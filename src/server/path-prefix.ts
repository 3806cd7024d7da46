/** Behind a proxy at https://example.com/signals, the server answers whether or not the proxy takes that path off. */
import type { Config } from "../schemas/config/index.js";

/** The path of `publicUrl`, with no slash at its end. */
export function prefixOf({ publicUrl }: Config): string {
  return publicUrl ? new URL(publicUrl).pathname.replace(/\/+$/, "") : "";
}

const NOT_A_SCREEN = /^\/(?:(?:api|v1|assets)\/|(?:favicon\.svg|metrics|healthz|readyz)$)/;

/**
 * The path that the routes know. Under the prefix /signals, /signals/status may be the screen of status, or that of a
 * signal with the prefix gone. It need not be told which, since every screen is the same file.
 */
export function withoutPrefix(path: string, prefix: string): string {
  if (!prefix || !`${path}/`.startsWith(`${prefix}/`)) return path;
  const rest = path.slice(prefix.length);
  return NOT_A_SCREEN.test(rest) ? rest : "/";
}
