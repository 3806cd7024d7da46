import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { freePort, type Server } from "./daemon.js";

/** Stands in front of a server that the environment names, so that an outage needs no control over that server. */
export async function startRelay(address: string, defaultPort: number): Promise<Server & { url: string }> {
  const target = new URL(address);
  const port = await freePort();
  const sockets = new Set<Socket>();
  const relay = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: Number(target.port || defaultPort), host: target.hostname, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.pipe(to);
      from.on("error", () => to.destroy()).on("close", () => sockets.delete(from));
    }
  });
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
