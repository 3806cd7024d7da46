/** The collector role: OTLP over HTTP and gRPC. */
import type { EdgeContext } from "../context.js";
import type { Feature } from "../feature.js";
import { mountOtlp } from "../otlp/http.js";
import { createReceiver } from "../otlp/receiver.js";

export function ingest(context: EdgeContext): Feature {
  if (!context.roles.has("collector")) return {};
  const receiver = createReceiver(context);
  return { mount: (app) => mountOtlp(app, receiver, context.access) };
}
