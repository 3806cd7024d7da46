import { trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { NodeSDK } from "@opentelemetry/sdk-node";
import { createAgent } from "./agent.js";
import { openAiModel } from "./openai-model.js";
import { releaseNamed } from "./releases.js";
import { scriptedModel } from "./scripted-model.js";

/** The agent that the environment asks for, with tracing on. `stop` sends the spans that are still in the batch. */
export function startAgent(callTool) {
  const { AGENT_RELEASE, AGENT_MODEL, OPENAI_BASE_URL, OPENAI_API_KEY } = process.env;
  const release = releaseNamed(AGENT_RELEASE || undefined);
  const model = AGENT_MODEL
    ? openAiModel({ name: AGENT_MODEL, baseUrl: OPENAI_BASE_URL, apiKey: OPENAI_API_KEY })
    : scriptedModel(release);

  const sdk = new NodeSDK({
    resource: resourceFromAttributes({
      "service.name": "support-agent",
      "service.version": release.name,
      "deployment.environment.name": "production",
    }),
    // Sends to OTEL_EXPORTER_OTLP_ENDPOINT, or else to http://localhost:4318, where `signals serve` listens.
    traceExporter: new OTLPTraceExporter(),
    metricReaders: [],
    logRecordProcessors: [],
  });
  sdk.start();

  const agent = createAgent({ tracer: trace.getTracer("support-agent"), model, release, callTool });
  return { reply: agent.reply, stop: () => sdk.shutdown() };
}
