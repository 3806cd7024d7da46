import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createClient } from "../../src/client/client.js";
import { routes } from "../../src/schemas/api/index.js";
import { Config } from "../../src/schemas/config/index.js";
import { SCOPES } from "../../src/schemas/config/privacy.js";
import { createAccess } from "../../src/server/access.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { turns } from "../support/traffic.js";

let server: TestServer;

/** `fetch` does not let its caller set the headers that a browser would. */
async function call(method: string, path: string, headers: Record<string, string> = {}, body?: string) {
  const framing = { "content-type": "application/json", "content-length": Buffer.byteLength(body ?? "") };
  const sent = request(server.url + path, { method, headers: { ...framing, ...headers } });
  const [reply] = await once(sent.end(body), "response");
  return { status: reply.statusCode, headers: reply.headers, body: await text(reply) };
}

const tokenOf = (scope: string) => `a-token-that-may-${scope}`;
const tokens = Object.fromEntries(SCOPES.map((scope) => [scope, { token: tokenOf(scope), scopes: [scope] }]));
const bearer = (scope: string) => ({ authorization: `Bearer ${tokenOf(scope)}` });

describe("where the server may listen", () => {
  const accessAt = (host: string, settings = {}) => createAccess({ host, config: Config.parse(settings) });

  test.each(["127.0.0.1", "127.0.0.2", "::1", "localhost"])("%s needs no tokens", (host) => {
    expect(accessAt(host).authorize("write", undefined)).toBeUndefined();
  });

  test.each(["0.0.0.0", "::", "", "192.0.2.1", "127.example.com"])("%j needs tokens", (host) => {
    expect(() => accessAt(host)).toThrow("Add tokens to signals.yaml");
    expect(accessAt(host, { tokens }).authorize("read", `bearer ${tokenOf("read")}`)).toBe("read");
  });

  test("two tokens cannot share a value, and a short one is refused", () => {
    expect(() => accessAt("::1", { tokens: { a: tokens.read, b: tokens.read } })).toThrow("same value");
    expect(() => accessAt("::1", { tokens: { a: { token: "short", scopes: ["read"] } } })).toThrow("at least 16");
  });
});

describe("without tokens", () => {
  beforeAll(async () => {
    server = await startTestServer({ config: { publicUrl: "https://signals.example" } });
  });
  afterAll(() => server.close());

  test.each([
    { origin: "https://other.example" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { "sec-fetch-site": "cross-site", "sec-fetch-dest": "script" },
    { "sec-fetch-site": "same-site", "sec-fetch-dest": "iframe" },
    { host: "rebound.example" },
    { host: "rebound.example", origin: "http://rebound.example", "sec-fetch-site": "same-origin" },
    { host: "localhost.rebound.example" },
  ] as Record<string, string>[])("another site's page can neither read nor change: %j", async (headers) => {
    const replies = [
      await call("GET", "/api/signals", headers),
      await call("POST", "/api/flush", { ...headers, "content-type": "text/plain" }),
      await call("POST", "/v1/traces", headers, turns({ session: "forged", atMs: Date.now() })),
      await call("OPTIONS", "/api/signals", headers),
    ];
    expect(replies.map((reply) => reply.status)).toEqual([403, 403, 403, 403]);
    expect(replies.flatMap((reply) => reply.headers["access-control-allow-origin"] ?? [])).toEqual([]);
    expect((await server.api.getStatus()).spans.accepted).toBe(0);
  });

  test("its own pages, links from elsewhere and local names work, and no page may be framed", async () => {
    const link = { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" };
    const allowed: Record<string, string>[] = [
      { origin: server.url, "sec-fetch-site": "same-origin" },
      link,
      { host: "localhost:4318" },
      { host: "[::1]:4318" },
      { host: "host.docker.internal:4318" },
      { host: "signals.example", origin: "https://signals.example" },
    ];
    for (const headers of allowed) {
      const reply = await call("GET", "/api/signals", headers);
      expect([reply.status, reply.headers["x-frame-options"]]).toEqual([200, "DENY"]);
    }
    expect((await call("POST", "/api/flush", link)).status).toBe(403);
  });
});

describe("with tokens", () => {
  const secrets = { slack: "services/T0/B0/the-slack-secret", judge: 'the "judge" key of this test' };
  const logged: string[] = [];

  beforeAll(async () => {
    const log = pino({}, { write: (line) => void logged.push(line) });
    const channels = { team: { slack: { url: `http://127.0.0.1:1/${secrets.slack}` } } };
    const all = { token: tokenOf("do-all"), scopes: SCOPES };
    const config = {
      tokens: { ...tokens, all },
      channels,
      judge: { baseUrl: "http://127.0.0.1:1", apiKey: secrets.judge },
    };
    server = await startTestServer({ log, config });
  });
  afterAll(() => server.close());

  const otlpRoutes = ["traces", "logs", "metrics"].map((kind) => ({
    method: "POST",
    path: `/v1/${kind}`,
    scope: "ingest",
  }));

  test("every route refuses no token, a wrong one, and one without its scope", async () => {
    for (const { method, path, scope } of [...Object.values(routes), ...otlpRoutes]) {
      const statusWith = async (headers: Record<string, string>) =>
        (await call(method, path, headers, method === "GET" ? undefined : "{}")).status;
      expect([path, await statusWith({}), await statusWith(bearer("do-nothing"))]).toEqual([path, 401, 401]);
      for (const held of SCOPES.filter((other) => other !== scope)) {
        expect(await statusWith(bearer(held)), `${held} at ${path}`).toBe(403);
      }
      expect([401, 403], path).not.toContain(await statusWith(bearer("do-all")));
    }
  });

  test("probes need no token, and metrics do", async () => {
    const statuses = [await call("GET", "/healthz"), await call("GET", "/readyz"), await call("GET", "/metrics")];
    expect(statuses.map((reply) => reply.status)).toEqual([200, 200, 401]);
  });

  test("the history names the token, and a secret reaches no reply and no log", async () => {
    const [writer, reader] = ["write", "read"].map((scope) => createClient({ url: server.url, token: tokenOf(scope) }));
    const quoted = `${secrets.slack} ${secrets.judge} ${tokenOf("ingest")}`;
    await writer?.applySignal(signalOf({ id: "leaky", definition: quoted }));
    const signal = await reader?.getSignal({ id: "leaky" });
    expect([signal?.definition, signal?.history[0]?.actor]).toEqual(["[secret] [secret] [secret]", "token write"]);
    await expect(reader?.getSignal({ id: quoted })).rejects.toThrow("[secret] [secret] [secret]");
    server.context.log.error({ cause: quoted }, "a provider failed");
    expect(logged.join()).toContain('"cause":"[secret] [secret] [secret]"');
    expect(logged.join()).not.toMatch(/a-token-that-may|slack-secret/);
  });
});
