/** The bodies of OTLP's replies, in the request's encoding. */
import protobuf from "protobufjs/minimal.js";
import type { Encoding, ExportRequest } from "../collector.js";
import { numberOf, objectOf, parsed, textOf } from "../json.js";

export const CONTENT_TYPES = { protobuf: "application/x-protobuf", json: "application/json" } as const;

export function encodingOf(contentType: string | null | undefined): Encoding | undefined {
  const type = contentType?.split(";")[0]?.trim().toLowerCase();
  if (type === CONTENT_TYPES.json) return "json";
  return type === CONTENT_TYPES.protobuf || type === "application/protobuf" ? "protobuf" : undefined;
}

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

/** Reads either reply. `rejected` means something only after a success. */
export function readReply(body: Buffer, encoding: Encoding, isSuccess: boolean): { rejected: number; message: string } {
  if (encoding === "json") {
    const reply = objectOf(parsed(body.toString()));
    const { rejectedSpans, rejectedLogRecords, errorMessage } = objectOf(reply.partialSuccess);
    return {
      rejected: numberOf(rejectedSpans ?? rejectedLogRecords) ?? 0,
      message: textOf(errorMessage ?? reply.message ?? reply.error),
    };
  }
  const reply = { rejected: 0, message: "" };
  const reader = protobuf.Reader.create(body);
  while (reader.pos < reader.len) {
    const tag = reader.uint32();
    if (tag === 0x0a && isSuccess) reader.uint32();
    else if (tag === 0x08) reply.rejected = reader.uint32();
    else if (tag === 0x12) reply.message = reader.string();
    else reader.skipType(tag & 7);
  }
  return reply;
}
