/** The served OpenAPI document against what the server really answers. */
import { once } from "node:events";
import { request } from "node:http";
import { Validator } from "@cfworker/json-schema";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ApiError, createClient } from "../../src/index.js";
import { routes } from "../../src/schemas/api/index.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR, turns } from "../support/traffic.js";

let server: TestServer;
let document: { paths: object; components: object };

beforeAll(async () => {
  server = await startTestServer({ signals: [signalOf({ id: "x", detector: TOOL_ERROR })] });
  const atMs = Date.now() - 60_000;
  await server.send(
    turns(
      { session: "x", atMs, release: "v1", tools: ["no such order"] },
      { session: "a/b ü?", atMs: atMs + 1000, release: "v2" },
    ),
  );
  await server.api.flush();
  await server.api.promoteCases({ id: "x" });
  await server.api.startBackfill({ id: "x" });
  document = await (await fetch(`${server.url}/api/openapi.json`)).json();
});

afterAll(() => server.close());

const reads = Object.entries(routes).filter(([, route]) => route.method === "GET");

test.each(reads)("%s answers as the document says", async (_name, route) => {
  const response = await fetch(server.url + route.path.replace(":id", "x"));
  const described = document.paths[route.path.replace(":id", "{id}")].get.responses[response.status];
  const failure = document.components.responses[described.$ref?.split("/").at(-1)];
  const { schema } = (failure ?? described).content["application/json"];
  const validator = new Validator({ ...schema, components: document.components }, "2020-12");
  const reply = await response.json();
  expect(String(reply.error)).not.toMatch(/no route/);
  expect(validator.validate(reply).errors).toEqual([]);
  expect(validator.validate({}).valid).toBe(false);
});

test("the client encodes ids, revives dates and reports a failure with its status", async () => {
  const api = createClient({ url: `${server.url}/` });
  expect(await api.getSession({ id: "a/b ü?" })).toMatchObject({ id: "a/b ü?", startedAt: expect.any(Date) });
  const error = await api.getSignal({ id: "missing" }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(ApiError);
  expect(error).toMatchObject({ status: 404, message: expect.stringContaining("missing") });
});

test.each([
  ["no body, as from curl -X POST", [], 200],
  ["a body in chunks", ['{"for":', '"0s"}'], 200],
  ["a body over the limit", [" ".repeat(16 * 2 ** 20), "{}"], 413],
])("a request with no Content-Length and %s", async (_, chunks, status) => {
  const post = request(`${server.url}/api/signals/x/mute`, { method: "POST", agent: false });
  post.useChunkedEncodingByDefault = chunks.length > 0;
  for (const chunk of chunks) post.write(chunk);
  const [response] = await once(post.end(), "response");
  expect(response.resume().statusCode).toBe(status);
});

test("a mute too long for a date is refused, since no reply could then be read", async () => {
  await expect(server.api.muteSignal({ id: "x", for: "9999999d" })).rejects.toThrow("for: the longest duration");
});
