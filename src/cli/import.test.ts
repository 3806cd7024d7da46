import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { runCli } from "../../test/support/cli.js";
import { span, tool, toProtobuf, traces } from "../../test/support/otlp.js";
import { startTestServer, type TestServer, tempFolder } from "../../test/support/server.js";

const cwd = tempFolder();
let server: TestServer;
beforeAll(async () => {
  server = await startTestServer();
});
afterAll(async () => {
  await server.close();
  rmSync(cwd, { recursive: true });
});

const request = (trace: number) => traces([span(1, tool("t"), { trace })]);
const line = (trace: number) => `${JSON.stringify(request(trace))}\n`;
const run = (args: string[], input?: string) =>
  runCli(["import", ...args], { cwd, input, env: { SIGNALS_URL: server.url } });
const stored = async () => (await server.api.flush()).evaluated;

it("imports files, folders, gzip and standard input", async () => {
  mkdirSync(join(cwd, "saved"));
  writeFileSync(join(cwd, "saved/a.pb"), toProtobuf(request(1)));
  writeFileSync(join(cwd, "saved/b.jsonl.gz"), gzipSync(line(2) + line(3)));
  writeFileSync(join(cwd, "saved/notes.txt"), "Not a request");
  const { code, stdout } = await run(["saved", "-"], line(4));
  expect([code, await stored()]).toEqual([0, 4]);
  expect(stdout).toMatch(/Imported 4 requests .* from 3 files/);
});

it("names each line and record that it could not import, and imports the rest", async () => {
  const badSpan = traces([span(1, {}, { raw: { spanId: "" } })]);
  writeFileSync(join(cwd, "mixed.jsonl"), `${line(5)}${line(6).slice(0, 50)}\n${line(7)}`);
  writeFileSync(join(cwd, "bad.pb"), toProtobuf(badSpan));
  const { code, stdout, stderr } = await run(["mixed.jsonl", "bad.pb", "--json"]);
  expect([code, await stored()]).toEqual([2, 2]);
  expect(stderr).toMatch(/^mixed.jsonl:2: .*not valid JSON/);
  expect(JSON.parse(stdout)).toMatchObject({
    requests: 3,
    rejected: 1,
    warnings: ["bad.pb: refused 1 record: invalid trace or span id (1)"],
  });
});

it("sends a request again that could not be stored", async () => {
  const insert = vi.spyOn(server.context.warehouse, "insertRaw").mockRejectedValueOnce(new Error("The disk is full."));
  expect([(await run(["-"], line(8))).code, await stored()]).toEqual([0, 1]);
  await expect(insert.mock.results[0]?.value).rejects.toThrow("disk is full");
});

it("sends nothing when a file is missing", async () => {
  const { code, stderr } = await run(["-", "absent.pb"], line(9));
  expect([code, stderr, await stored()]).toEqual([2, "There is no file absent.pb.\n", 0]);
});
