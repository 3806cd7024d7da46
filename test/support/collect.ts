/** The collector and session assembly, with no server. */
import { createCollector, type ExportRequest } from "../../src/collector/collector.js";
import { createRedactor } from "../../src/collector/redaction/redactor.js";
import { Config } from "../../src/schemas/config/index.js";

export function testCollector(settings: unknown = {}) {
  const config = Config.parse(settings);
  const redactor = createRedactor({ ...config.redaction, key: "a key that only tests use" });
  const collector = createCollector({ config, redactor });
  /** Bytes are protobuf, and anything else is JSON. */
  return (
    request: Uint8Array | string | object,
    kind: ExportRequest["kind"] = "traces",
    receivedAtMs = Date.UTC(2040, 0),
  ) => {
    if (request instanceof Uint8Array)
      return collector.collect({ kind, encoding: "protobuf", body: request, receivedAtMs });
    const body = Buffer.from(typeof request === "string" ? request : JSON.stringify(request));
    return collector.collect({ kind, encoding: "json", body, receivedAtMs });
  };
}
