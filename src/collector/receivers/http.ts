import type { HttpBindings } from "@hono/node-server";
import type { Hono } from "hono";
import { numberOf } from "../json.js";
import { CONTENT_TYPES, encodingOf, statusBody } from "../otlp/replies.js";
import { type Authorize, type Receiver, UnsupportedError } from "./receiver.js";

export function mountOtlp(app: Hono<{ Bindings: HttpBindings }>, receiver: Receiver, authorize: Authorize): void {
  for (const kind of ["traces", "logs", "metrics"] as const) {
    app.post(`/v1/${kind}`, async ({ env: { incoming } }) => {
      const encoding = encodingOf(incoming.headers["content-type"]);
      const headers = { "content-type": CONTENT_TYPES[encoding ?? "json"] };
      try {
        authorize(incoming.headers.authorization);
        if (!encoding) throw new UnsupportedError("Content-Type must be application/x-protobuf or application/json.");
        const length = numberOf(incoming.headers["content-length"]);
        const compression = incoming.headers["content-encoding"];
        return new Response(await receiver.receive({ kind, encoding, compression, body: incoming, length }), {
          headers,
        });
      } catch (error) {
        const { httpStatus: status, grpcCode, message } = receiver.refusalOf(error);
        // Node's exporter discards a batch that it is told to hold for longer than its timeout.
        const advice = {
          ...(status === 503 && { "retry-after": "1" }),
          ...(status === 401 && { "www-authenticate": "Bearer" }),
        };
        return new Response(statusBody(encoding ?? "json", grpcCode, message), {
          status,
          headers: { ...headers, ...advice },
        });
      }
    });
  }
}
