import { createServer, type RequestListener } from "node:http";
import { isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError, messageOf } from "../schemas/errors.js";
import { SECOND_MS } from "../schemas/time.js";

/** Longer than the idle timeout of common load balancers, which otherwise reuse a socket just as it closes. */
const KEEP_ALIVE_MS = 75 * SECOND_MS;
/** How long requests under way get to finish on shutdown. */
const DRAIN_MS = 10 * SECOND_MS;

export interface Listener {
  url: string;
  /** Until this is called, requests wait. */
  serve(listener: RequestListener): void;
  close(): Promise<void>;
}

function explain(error: NodeJS.ErrnoException, host: string, port: number): InputError {
  if (error.code === "EADDRINUSE") {
    return new InputError(`Port ${port} is in use. Stop what listens there, or choose another with --port.`);
  }
  return new InputError(`Cannot listen on ${host}, port ${port} (${messageOf(error)}). Check --host and --port.`);
}

export async function listen(host: string, port: number): Promise<Listener> {
  let serve: Listener["serve"] = () => {};
  const serving = new Promise<RequestListener>((resolve) => {
    serve = resolve;
  });
  /** A handler goes on after its client has left, so open connections do not tell what is under way. */
  const underWay = new Set<Promise<void>>();
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (...exchange) => {
    const handled = serving.then((handle) => handle(...exchange)).finally(() => underWay.delete(handled));
    underWay.add(handled);
  });
  await new Promise<void>((resolve, reject) => {
    server.once("error", (error) => reject(explain(error, host, port))).listen(port, host, resolve);
  });
  const address = server.address();
  const name = ["0.0.0.0", "::"].includes(host) ? "localhost" : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${name}:${typeof address === "object" ? address?.port : port}`,
    serve,
    async close() {
      serve((request) => request.destroy());
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      const closed = new Promise((resolve) => server.close(resolve));
      const drained = closed.then(() => Promise.allSettled(underWay));
      const patience = new AbortController();
      await Promise.race([drained, sleep(DRAIN_MS, undefined, { signal: patience.signal })]);
      patience.abort();
      clearInterval(sweep);
      server.closeAllConnections();
      await closed;
    },
  };
}
