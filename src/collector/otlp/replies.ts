/** The bodies of OTLP's replies, in the request's encoding. */
import protobuf from "protobufjs/minimal.js";
import type { Encoding, ExportRequest } from "../collector.js";

/** Both `google.rpc.Status` and a partial success are a number in field 1 and a message in field 2. */
const numberAndText = (number: number, text: string): Uint8Array =>
  protobuf.Writer.create().uint32(0x08).uint32(number).uint32(0x12).string(text).finish();

export function successBody(kind: ExportRequest["kind"], encoding: Encoding, rejected: Record<string, number>): Buffer {
  const reasons = Object.entries(rejected);
  if (!reasons.length) return Buffer.from(encoding === "json" ? "{}" : "");
  const count = reasons.reduce((sum, [, amount]) => sum + amount, 0);
  const errorMessage = reasons.map(([reason, amount]) => `${reason} (${amount})`).join("; ");
  if (encoding === "protobuf") {
    return Buffer.from(protobuf.Writer.create().uint32(0x0a).bytes(numberAndText(count, errorMessage)).finish());
  }
  const counted = kind === "traces" ? "rejectedSpans" : "rejectedLogRecords";
  return Buffer.from(JSON.stringify({ partialSuccess: { [counted]: String(count), errorMessage } }));
}

export function statusBody(encoding: Encoding, code: number, message: string): Buffer {
  return Buffer.from(encoding === "json" ? JSON.stringify({ code, message }) : numberAndText(code, message));
}
