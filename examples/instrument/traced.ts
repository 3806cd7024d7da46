// npm install openai @opentelemetry/sdk-node @opentelemetry/api @arizeai/openinference-instrumentation-openai
import { OpenAIInstrumentation } from "@arizeai/openinference-instrumentation-openai";
import { trace } from "@opentelemetry/api";
import { NodeSDK } from "@opentelemetry/sdk-node";
import OpenAI from "openai";

export const sdk = new NodeSDK(); // A short script must `await sdk.shutdown()` to send its last spans.
sdk.start();
new OpenAIInstrumentation().manuallyInstrument(OpenAI);

/** Wrap each turn of a conversation in this. */
export function turn<T>(sessionId: string, userId: string, work: () => Promise<T>): Promise<T> {
  const attributes = { "session.id": sessionId, "user.id": userId };
  return trace.getTracer("agent").startActiveSpan("turn", { attributes }, (span) => work().finally(() => span.end()));
}
