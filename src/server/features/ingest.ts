/** The collector role: OTLP over HTTP and gRPC. */
import type { EdgeContext } from "../context.js";
import type { Feature } from "../feature.js";
import { type GrpcListener, listenForGrpc } from "../otlp/grpc.js";
import { mountOtlp } from "../otlp/http.js";
import { createReceiver } from "../otlp/receiver.js";

export function ingest(context: EdgeContext): Feature {
  if (!context.roles.has("collector")) {
    context.grpcPort = null;
    return {};
  }
  const receiver = createReceiver(context);
  let grpc: GrpcListener | undefined;
  return {
    mount: (app) => mountOtlp(app, receiver, context.access),
    async start() {
      if (context.grpcPort === null) return;
      grpc = await listenForGrpc(context.host, context.grpcPort, receiver, context.access);
      context.grpcPort = grpc.port;
    },
    stop: async () => grpc?.close(),
  };
}
