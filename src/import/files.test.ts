import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { logRecord, logs, span, toProtobuf, traces } from "../../test/support/otlp.js";
import { itemsIn } from "./files.js";

const TRACES = traces([span(1, { note: 'a "}" and a\nnewline' })]);
const LOGS = logs([logRecord(1, "gen_ai.choice", {})]);
const [one, two] = [JSON.stringify(TRACES), JSON.stringify(LOGS)];
const indented = (value: unknown) => JSON.stringify(value, null, 2);

/** In small pieces, so that every boundary falls inside something. */
async function read(file: string | Buffer) {
  const bytes = Buffer.from(file);
  const pieces = Array.from({ length: Math.ceil(bytes.length / 7) }, (_, index) =>
    bytes.subarray(index * 7, index * 7 + 7),
  );
  const requests = [];
  for await (const { request, ...item } of itemsIn(Readable.from(pieces))) requests.push({ ...request, ...item });
  return requests;
}

it.each([
  ["JSON lines", `${one}\n${two}\n`],
  ["JSON lines from Windows", `\ufeff\r\n${one}\r\n\r\n${two}`],
  ["indented requests", `${indented(TRACES)}\n${indented(LOGS)}\n`],
  ["requests with nothing between", one + two],
  ["a list of requests", indented([TRACES, LOGS])],
])("splits %s", async (_, file) => {
  const requests = await read(file);
  expect(requests.map(({ kind, body }) => [kind, JSON.parse(String(body))])).toEqual([
    ["traces", TRACES],
    ["logs", LOGS],
  ]);
});

it("tells protobuf traces from logs, alone or each after its length", async () => {
  const bodies = [toProtobuf(TRACES), toProtobuf(LOGS)];
  const expected = [
    { kind: "traces", body: bodies[0] },
    { kind: "logs", body: bodies[1] },
  ];
  expect((await Promise.all(bodies.map(read))).flat()).toMatchObject(expected);
  const framed = bodies.flatMap((body) => [Buffer.from(body.length.toString(16).padStart(8, "0"), "hex"), body]);
  expect(await read(Buffer.concat(framed))).toMatchObject(expected);
});

it("reads protobuf that starts like JSON", async () => {
  const bodies = Array.from({ length: 80 }, (_, length) =>
    toProtobuf(traces([span(1, {}, { name: "x".repeat(length) })])),
  );
  expect(await read(bodies.find((body) => body.toString().startsWith("\n{"))!)).toMatchObject([
    { encoding: "protobuf" },
  ]);
});

it.each(["{", '{"name":"cut', "Exported today"])("names the bad first line %s, and reads on", async (first) => {
  expect(await read(`${first}\n${one}\n{"name":"other"}\n{"resourceMetrics":[]}`)).toMatchObject([
    { line: 1, fault: expect.stringContaining("not valid JSON") },
    { line: 2, kind: "traces" },
    { line: 3, row: { name: "other" } },
    { line: 4, kind: "metrics" },
  ]);
});

it.each([
  [" \n", /empty/],
  [Buffer.from(`\ufeff${one}`, "utf16le"), /UTF-16/],
  [gzipSync(one), /gzip/],
  [indented(TRACES).slice(0, -9), /cut off/],
  [toProtobuf(TRACES).subarray(0, 40), /not a whole OTLP request/],
  ["Some notes\n", /not JSON, CSV or Parquet/],
])("names what is wrong with a file (%#)", async (file, message) => {
  await expect(read(file)).rejects.toThrow(message);
});
