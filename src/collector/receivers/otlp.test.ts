import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { connect } from "node:http2";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { deflateSync, gzipSync } from "node:zlib";
import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { TEST_DATA } from "../../../test/support/airline.js";
import { chat, fromProtobuf, logRecord, logs, says, span, toProtobuf, traces } from "../../../test/support/otlp.js";
import { startTestServer, type TestServer } from "../../../test/support/server.js";
import { createClient } from "../../client/client.js";
import { MAX_REQUEST_BYTES, MIB } from "../limits.js";
import { listenForGrpc } from "./grpc.js";
import { createReceiver } from "./receiver.js";

const [INGEST, TEAM] = ["token-of-the-agent", "token-of-the-whole-team"];
const JSON_TYPE = "application/json";
const PROTOBUF_TYPE = "application/x-protobuf";

let server: TestServer;
beforeAll(async () => {
  const tokens = { agent: { token: INGEST, scopes: ["ingest"] }, team: { token: TEAM, scopes: ["read", "write"] } };
  server = await startTestServer({ grpcPort: 0, config: { tokens } });
});
afterAll(() => server.close());

let lastTrace = 0;
const conversation = (id: string, question = "Hello") =>
  traces([
    span(1, chat([says("user", question)], [says("assistant", "Hi")], { "session.id": id }), {
      trace: ++lastTrace + 1,
    }),
  ]);
const withBadSpan = (id: string) => {
  const request = conversation(id);
  request.resourceSpans[0]!.scopeSpans[0]!.spans.unshift(span(2, {}, { raw: { traceId: "0".repeat(32) } }));
  return request;
};

async function sessionNamed(id: string) {
  const api = createClient({ url: server.url, token: TEAM });
  await api.flush();
  return api.getSession({ id });
}

describe("OTLP/HTTP", () => {
  async function post(body: Buffer | string | object, headers: Record<string, string> = {}, path = "traces") {
    const isBytes = Buffer.isBuffer(body);
    const response = await fetch(`${server.url}/v1/${path}`, {
      method: "POST",
      headers: { "content-type": isBytes ? PROTOBUF_TYPE : JSON_TYPE, authorization: `Bearer ${INGEST}`, ...headers },
      body: isBytes || typeof body === "string" ? body : JSON.stringify(body),
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const type = response.headers.get("content-type");
    const reply =
      type === JSON_TYPE ? JSON.parse(String(bytes)) : fromProtobuf(response.ok ? "Reply" : "Status", bytes);
    return { status: response.status, type, reply, retryAfter: response.headers.get("retry-after") };
  }

  it("answers in the request's encoding, with no partial success when all is well", async () => {
    const success = { status: 200, reply: {}, retryAfter: null };
    expect(await post(conversation("json"), { "content-type": "Application/JSON; charset=utf-8" })).toEqual({
      ...success,
      type: JSON_TYPE,
    });
    expect(await post(toProtobuf(conversation("protobuf")))).toEqual({ ...success, type: PROTOBUF_TYPE });
    expect(await post(Buffer.alloc(0))).toEqual({ ...success, type: PROTOBUF_TYPE });
    expect(await post({})).toEqual({ ...success, type: JSON_TYPE });
    expect(await post({ resourceMetrics: [] }, {}, "metrics")).toEqual({ ...success, type: JSON_TYPE });
    expect((await sessionNamed("protobuf")).output).toBe("Hi");
  });

  it.each([
    ["gzip", gzipSync],
    ["deflate", deflateSync],
  ] as const)("takes %s", async (name, compress) => {
    expect((await post(compress(toProtobuf(conversation(name))), { "content-encoding": name })).status).toBe(200);
    expect((await sessionNamed(name)).output).toBe("Hi");
  });

  it("reports a bad record as a partial success, and stores the rest", async () => {
    const errorMessage = "invalid trace or span id (1)";
    expect((await post(withBadSpan("partial"))).reply).toEqual({
      partialSuccess: { rejectedSpans: "1", errorMessage },
    });
    expect((await post(toProtobuf(withBadSpan("other")))).reply).toEqual({
      partialSuccess: { rejected: 1, errorMessage },
    });
    const unlinked = logs([logRecord(1, "gen_ai.user.message", {}, {}, { traceId: "" })]);
    expect((await post(unlinked, {}, "logs")).reply.partialSuccess.rejectedLogRecords).toBe("1");
    expect((await sessionNamed("partial")).spanCount).toBe(1);
  });

  it.each([
    ["broken protobuf", Buffer.from("not protobuf"), {}, 400, PROTOBUF_TYPE, /not OTLP protobuf/],
    ["broken JSON", "{", {}, 400, JSON_TYPE, /not valid JSON/],
    ["logs at the traces endpoint", logs([]), {}, 400, JSON_TYPE, /takes "resourceSpans"/],
    [
      "broken gzip",
      gzipSync("text").subarray(0, 14),
      { "content-encoding": "gzip" },
      400,
      PROTOBUF_TYPE,
      /decompressed/,
    ],
    ["another compression", Buffer.alloc(1), { "content-encoding": "zstd" }, 415, PROTOBUF_TYPE, /gzip, deflate/],
    ["another content type", "{}", { "content-type": "text/plain" }, 415, JSON_TYPE, /Content-Type/],
    ["no token", Buffer.alloc(1), { authorization: "" }, 401, PROTOBUF_TYPE, /bearer token/],
    ["a token of another scope", "{}", { authorization: `Bearer ${TEAM}` }, 403, JSON_TYPE, /ingest scope/],
  ])("refuses %s with a status in the request's encoding", async (_, body, headers, status, type, message) => {
    expect(await post(body, headers)).toMatchObject({
      status,
      type,
      reply: { message: expect.stringMatching(message) },
    });
  });

  it("refuses more than 64 MiB, also after decompression", async () => {
    const body = Buffer.alloc(MAX_REQUEST_BYTES + 1);
    const refusal = { status: 413, reply: { code: 8 } };
    expect(await post(body)).toMatchObject(refusal);
    expect(await post(gzipSync(body, { level: 1 }), { "content-encoding": "gzip" })).toMatchObject(refusal);
  });

  it("stores a 3 MB prompt whole, and text with half an emoji", async () => {
    const prompt = "word ".repeat(600_000);
    await post(toProtobuf(conversation("long", prompt)));
    await post(conversation("a\ud83d", "a\ud83d"));
    const session = await sessionNamed("long");
    expect([session.messages[0]?.text === prompt, session.partial]).toEqual([true, false]);
    expect((await sessionNamed("a\ufffd")).messages[0]?.text).toBe("a\ufffd");
  });

  it("asks for a retry while uploads fill its memory budget, and recovers when they break off", async () => {
    const headers = { "content-type": PROTOBUF_TYPE, authorization: `Bearer ${INGEST}` };
    const uploads = [1, 2].map(() =>
      httpRequest(`${server.url}/v1/traces`, { method: "POST", headers }).on("error", () => {}),
    );
    await Promise.all(uploads.map((upload) => new Promise((done) => upload.write(Buffer.alloc(63 * MIB), done))));
    const probe = () => post(gzipSync(Buffer.alloc(8 * MIB)), { "content-encoding": "gzip" }, "metrics");
    const busy = { status: 503, retryAfter: "1" };
    // The last bytes of an upload may arrive during a probe, and then it is the upload that is refused.
    const refused = Promise.race(
      uploads.map((upload) => new Promise<IncomingMessage>((done) => upload.on("response", done))),
    );
    let early: object | undefined;
    refused.then(({ statusCode, headers }) => {
      early = { status: statusCode, retryAfter: headers["retry-after"] };
    });
    await vi.waitFor(async () => expect(early ?? (await probe())).toMatchObject(busy), 20_000);
    for (const upload of uploads) upload.destroy();
    await vi.waitFor(async () => expect((await probe()).status).toBe(200), 20_000);
  });

  it.skipIf(!TEST_DATA).each([
    ["trace", "traces"],
    ["logs", "logs"],
    ["events", "logs"],
  ])("accepts the specification's %s.json", async (name, path) => {
    const body = readFileSync(join(TEST_DATA!, `data/otlp-examples/${name}.json`), "utf8");
    const { status, reply } = await post(body, {}, path);
    expect([status, reply]).toEqual([200, {}]);
  });
});

describe("OTLP/gRPC", () => {
  const TRACES = "trace.v1.TraceService";

  function call(body: Buffer, { service = TRACES, token = INGEST, compression = 0 } = {}) {
    const client = new Client(`127.0.0.1:${server.grpcPort}`, credentials.createInsecure(), {
      "grpc.default_compression_algorithm": compression,
      "grpc.enable_http_proxy": 0,
    });
    const metadata = new Metadata();
    if (token) metadata.set("authorization", `Bearer ${token}`);
    const same = (bytes: Buffer) => bytes;
    return new Promise((resolve) => {
      client.makeUnaryRequest(
        `/opentelemetry.proto.collector.${service}/Export`,
        same,
        same,
        body,
        metadata,
        (error, reply) => {
          client.close();
          resolve(error ? { code: error.code, details: error.details } : fromProtobuf("Reply", reply!));
        },
      );
    });
  }

  it.each([0, 1, 2])("stores traces with compression %i", async (compression) => {
    expect(await call(toProtobuf(conversation(`grpc-${compression}`)), { compression })).toEqual({});
    expect((await sessionNamed(`grpc-${compression}`)).output).toBe("Hi");
  });

  it("joins logs that come before their span, and takes metrics and empty requests", async () => {
    const records = logs([logRecord(1, "gen_ai.choice", { message: { content: "From a log" } })]);
    expect(await call(toProtobuf(records), { service: "logs.v1.LogsService" })).toEqual({});
    await call(toProtobuf(traces([span(1, chat(undefined, undefined, { "session.id": "logged" }))])));
    expect((await sessionNamed("logged")).output).toBe("From a log");
    expect(await call(Buffer.from([0x0a, 0]), { service: "metrics.v1.MetricsService" })).toEqual({});
    expect(await call(Buffer.alloc(0))).toEqual({});
  });

  it("takes more than the 4 MiB that gRPC libraries default to", async () => {
    expect(await call(toProtobuf(conversation("grpc-long", "word ".repeat(1_000_000))))).toEqual({});
    expect((await sessionNamed("grpc-long")).partial).toBe(true);
  });

  it("reports partial success, and names each refusal", async () => {
    const body = toProtobuf(withBadSpan("grpc-partial"));
    expect(await call(body)).toMatchObject({ partialSuccess: { rejected: 1 } });
    expect(await call(body, { token: "" })).toEqual({
      code: status.UNAUTHENTICATED,
      details: expect.stringContaining("Bearer%20TOKEN"),
    });
    expect(await call(body, { token: TEAM })).toMatchObject({ code: status.PERMISSION_DENIED });
    expect(await call(body, { service: "other.Service" })).toMatchObject({ code: status.UNIMPLEMENTED });
    expect(await call(Buffer.from("not protobuf"))).toMatchObject({ code: status.INVALID_ARGUMENT });
    expect(await call(Buffer.alloc(MAX_REQUEST_BYTES + 1))).toMatchObject({ code: status.RESOURCE_EXHAUSTED });
  });

  it.each([[[]], [[0, 0]], [[0, 0, 0, 0, 9, 0x0a, 0]]])("refuses the broken frame %j", async (bytes) => {
    const session = connect(`http://127.0.0.1:${server.grpcPort}`);
    const path = `/opentelemetry.proto.collector.${TRACES}/Export`;
    const stream = session.request({ ":method": "POST", ":path": path, authorization: `Bearer ${INGEST}` });
    const [headers] = await once(stream.end(Buffer.from(bytes)), "response");
    session.destroy();
    expect(headers["grpc-status"]).toBe(String(status.INVALID_ARGUMENT));
  });

  it("gives up on a compressed body that closes half way", async () => {
    const body = new PassThrough();
    const reply = createReceiver(server.context).receive({
      kind: "traces",
      encoding: "protobuf",
      compression: "gzip",
      body,
    });
    body.write(gzipSync("text").subarray(0, 12));
    body.destroy();
    await expect(reply).rejects.toThrow(/could not be decompressed/);
  });

  it("explains a port in use", async () => {
    const receiver = createReceiver(server.context);
    await expect(listenForGrpc("127.0.0.1", server.grpcPort!, receiver, server.context.access)).rejects.toThrow(
      /is in use.*--grpc-port/,
    );
  });
});
