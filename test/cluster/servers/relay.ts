import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { freePort, type Server } from "./daemon.js";

interface RelayOptions {
  /** Takes TLS, and speaks plainly to the server. */
  certificate?: { certFile: string; keyFile: string };
  /** Added to each round trip. */
  delayMs?: number;
}

/** Stands in front of a server, so that an outage or a slow network needs no control over that server. */
export async function startRelay(
  address: string,
  defaultPort: number,
  { certificate, delayMs }: RelayOptions = {},
): Promise<Server & { url: string }> {
  const target = new URL(address);
  const port = await freePort();
  const sockets = new Set<Socket>();
  function join(near: Socket) {
    const far = connect({ port: Number(target.port || defaultPort), host: target.hostname, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.on("error", () => to.destroy()).on("close", () => sockets.delete(from));
    }
    near.pipe(far);
    if (!delayMs) far.pipe(near);
    else {
      far.on("data", (bytes) => setTimeout(() => near.write(bytes), delayMs));
      far.on("end", () => setTimeout(() => near.end(), delayMs));
    }
  }
  const relay = certificate
    ? createTlsServer({ cert: readFileSync(certificate.certFile), key: readFileSync(certificate.keyFile) }, join)
    : createServer({ noDelay: true }, join);
  const recover = () => once(relay.listen(port, "127.0.0.1"), "listening");
  async function crash() {
    const closed = once(relay.close(), "close");
    for (const socket of sockets) socket.destroy();
    await closed;
  }
  await recover();
  const url = Object.assign(new URL(address), { host: `127.0.0.1:${port}` }).href;
  return { url, crash, recover, close: crash };
}
