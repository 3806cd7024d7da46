import type { TlsFiles } from "../schemas/config/cluster.js";
import { readText } from "./text-file.js";

export interface TlsOptions {
  ca?: string;
  cert?: string;
  key?: string;
}

/** Options for `tls.connect`, or undefined for a plain connection. The server's certificate is always verified. */
export function tlsOptions(tls: boolean | TlsFiles | undefined): TlsOptions | undefined {
  if (!tls) return undefined;
  if (tls === true) return {};
  return {
    ...(tls.caFile && { ca: readText(tls.caFile) }),
    ...(tls.certFile && { cert: readText(tls.certFile) }),
    ...(tls.keyFile && { key: readText(tls.keyFile) }),
  };
}
