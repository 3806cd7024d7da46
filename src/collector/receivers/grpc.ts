/**
 * OTLP/gRPC: three unary methods, served on Node's HTTP/2. A gRPC library would hold each whole message before any
 * check could run. Here the token and the memory budget come first, exactly as over HTTP.
 */
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerHttp2Session, type ServerHttp2Stream } from "node:http2";
import { InputError, messageOf } from "../../schemas/errors.js";
import { SECOND_MS } from "../../schemas/time.js";
import type { Authorize } from "./receiver.js";
import { type Incoming, type Receiver, UnsupportedError } from "./receiver.js";

const METHODS = new Map<string | undefined, Incoming["kind"]>([
  ["/opentelemetry.proto.collector.trace.v1.TraceService/Export", "traces"],
  ["/opentelemetry.proto.collector.logs.v1.LogsService/Export", "logs"],
  ["/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", "metrics"],
]);

const REPLY_HEADERS = { ":status": 200, "content-type": "application/grpc", "grpc-accept-encoding": "gzip,deflate" };
/** A message starts with a byte that says whether it is compressed, and four that give its length. */
const PREFIX_BYTES = 5;
const MAX_CALLS_PER_CONNECTION = 100;
/** How long a call gets to say its length, and how long calls under way get to finish on shutdown. */
const PATIENCE_MS = 10 * SECOND_MS;

export interface GrpcListener {
  port: number;
  close(): Promise<void>;
}

/** Leaves the rest of the stream unread. */
async function readPrefix(stream: ServerHttp2Stream): Promise<Buffer> {
  let head = Buffer.alloc(0);
  const timer = setTimeout(() => stream.close(), PATIENCE_MS);
  try {
    for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
      head = Buffer.concat([head, chunk]);
      if (head.length < PREFIX_BYTES) continue;
      stream.unshift(head.subarray(PREFIX_BYTES));
      return head.subarray(0, PREFIX_BYTES);
    }
  } catch {
    // The sender has gone.
  } finally {
    clearTimeout(timer);
  }
  throw new InputError("The call holds no gRPC message.");
}

async function answer(
  stream: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
  receiver: Receiver,
  authorize: Authorize,
): Promise<void> {
  const isOpen = (): boolean => !stream.destroyed && !stream.closed;
  try {
    authorize(headers.authorization);
    const kind = METHODS.get(headers[":path"]);
    if (!kind) throw new UnsupportedError("This port serves only OTLP's Export methods for traces, logs and metrics.");
    const prefix = await readPrefix(stream);
    const length = prefix.readUInt32BE(1);
    const compression = prefix[0] ? String(headers["grpc-encoding"]) : undefined;
    const reply = await receiver.receive({ kind, encoding: "protobuf", compression, body: stream, length });
    if (!isOpen()) return;
    const replyPrefix = Buffer.alloc(PREFIX_BYTES);
    replyPrefix.writeUInt32BE(reply.length, 1);
    stream.respond(REPLY_HEADERS, { waitForTrailers: true });
    stream.once("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" }));
    stream.end(Buffer.concat([replyPrefix, reply]));
  } catch (error) {
    const { grpcCode, message } = receiver.refusalOf(error);
    if (!isOpen()) return;
    const status = { "grpc-status": String(grpcCode), "grpc-message": encodeURI(message.toWellFormed()) };
    stream.respond({ ...REPLY_HEADERS, ...status }, { endStream: true });
    stream.resume();
  }
}

export async function listenForGrpc(
  host: string,
  port: number,
  receiver: Receiver,
  authorize: Authorize,
): Promise<GrpcListener> {
  const server = createServer({ settings: { maxConcurrentStreams: MAX_CALLS_PER_CONNECTION } });
  const sessions = new Set<ServerHttp2Session>();
  server.on("session", (session) => {
    sessions.add(session.once("close", () => sessions.delete(session)));
  });
  server.on("stream", (stream: ServerHttp2Stream, headers) => {
    // A sender that gives up resets its stream, which is no fault of the server's.
    stream.on("error", () => {});
    void answer(stream, headers, receiver, authorize);
  });
  await once(server.listen(port, host), "listening").catch((error: NodeJS.ErrnoException) => {
    const cause =
      error.code === "EADDRINUSE" ? `Port ${port} is in use` : `Cannot listen on port ${port} (${messageOf(error)})`;
    throw new InputError(`${cause}. Choose another for OTLP/gRPC with --grpc-port, or pass --no-grpc.`);
  });
  const address = server.address();
  return {
    port: typeof address === "object" && address ? address.port : port,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const session of sessions) session.close();
      const cutOff = setTimeout(() => {
        for (const session of sessions) session.destroy();
      }, PATIENCE_MS);
      await closed;
      clearTimeout(cutOff);
    },
  };
}
