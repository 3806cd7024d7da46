/** The collector role: OTLP over HTTP and gRPC. */

import { type GrpcListener, listenForGrpc } from "../../collector/receivers/grpc.js";
import { mountOtlp } from "../../collector/receivers/http.js";
import { type Authorize, createReceiver } from "../../collector/receivers/receiver.js";
import type { EdgeContext } from "../context.js";
import type { Feature } from "../feature.js";

export function ingest(context: EdgeContext): Feature {
  if (!context.roles.has("collector")) {
    context.grpcPort = null;
    return {};
  }
  const receiver = createReceiver(context);
  const authorize: Authorize = (header) => context.access.authorize("ingest", header);
  let grpc: GrpcListener | undefined;
  return {
    mount: (app) => mountOtlp(app, receiver, authorize),
    async start() {
      if (context.grpcPort === null) return;
      grpc = await listenForGrpc(context.host, context.grpcPort, receiver, authorize);
      context.grpcPort = grpc.port;
    },
    stop: async () => grpc?.close(),
  };
}
