import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer as createTlsServer } from "node:tls";
import { freePort, type Server } from "./daemon.js";

interface RelayOptions {
  /** Takes TLS, and speaks plainly to the server. */
  certificate?: { certFile: string; keyFile: string };
}

/** Stands in front of a server, so that an outage or a slow network needs no control over that server. */
export async function startRelay(
  address: string,
  defaultPort: number,
  { certificate }: RelayOptions = {},
): Promise<Server & { url: string; setDelay(roundTripMs: number): void }> {
  let delayMs = 0;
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
    // One after another, so that a change of the delay cannot reorder them.
    let sent: Promise<unknown> = Promise.resolve();
    const later = (send: () => unknown) => {
      sent = Promise.all([sent, delayMs && sleep(delayMs)]).then(send);
    };
    far.on("data", (bytes) => later(() => near.write(bytes))).on("end", () => later(() => near.end()));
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
  function setDelay(roundTripMs: number) {
    delayMs = roundTripMs;
  }
  return { url, crash, recover, setDelay, close: crash };
}
