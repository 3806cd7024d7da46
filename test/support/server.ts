import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pino } from "pino";
import { createClient } from "../../src/client/client.js";
import { Config } from "../../src/schemas/config/index.js";
import { SignalDefinition } from "../../src/schemas/signal.js";
import type { Context } from "../../src/server/context.js";
import { openServer, type ServerOptions } from "../../src/server/server.js";

export const tempFolder = () => mkdtempSync(join(tmpdir(), "signals-test-"));

/** A definition with a name and a description filled in. */
export const signalOf = (fields: { id: string; [key: string]: unknown }) =>
  SignalDefinition.parse({ name: fields.id, definition: `The agent shows ${fields.id}.`, ...fields });

export async function postOtlp(url: string, body: Uint8Array | string, path = "/v1/traces") {
  const type = typeof body === "string" ? "application/json" : "application/x-protobuf";
  const response = await fetch(url + path, { method: "POST", headers: { "content-type": type }, body });
  const reply = await response.text();
  if (!response.ok) throw new Error(`The export got ${response.status}: ${reply}`);
}

/**
 * A real embedded server in this process, which can hold one at a time. Background jobs are off unless asked for, so
 * work moves only on `api.flush()`. A `dataDir` that the test names is kept on close.
 */
export async function startTestServer(options: Omit<ServerOptions, "config"> & { config?: unknown } = {}) {
  const dataDir = options.dataDir ?? tempFolder();
  const server = await openServer({
    port: 0,
    grpcPort: null,
    jobs: false,
    log: pino({ level: process.env.SIGNALS_LOG_LEVEL ?? "error" }),
    ...options,
    dataDir,
    config: Config.parse(options.config ?? {}),
  });
  return {
    ...server,
    dataDir,
    context: server.context as Context,
    api: createClient({ url: server.url, actor: "tester" }),
    send: (body: Uint8Array | string, path?: string) => postOtlp(server.url, body, path),
    async close() {
      await server.close();
      if (!options.dataDir) rmSync(dataDir, { recursive: true, force: true });
    },
  };
}

export type TestServer = Awaited<ReturnType<typeof startTestServer>>;
