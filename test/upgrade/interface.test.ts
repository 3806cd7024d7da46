/** Whatever a program could use in the release is still there, and nothing that it could leave out is now required. */
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { current, released, type Version } from "./versions.js";

// biome-ignore lint/suspicious/noExplicitAny: JSON Schema and OpenAPI documents
type Json = any;

const REQUIRED = " is required";

/** One line for each field and listed value of a JSON Schema. For an input, also one for each required field. */
function fieldsOf(
  schema: Json,
  path: string,
  isInput: boolean,
  document: Json = schema,
  refs: string[] = [],
): string[] {
  if (typeof schema !== "object") return [];
  const walk = (inner: Json, at: string, seen = refs) => fieldsOf(inner, at, isInput, document, seen);
  if (schema.$ref) {
    if (refs.includes(schema.$ref)) return [];
    const keys: string[] = schema.$ref.split("/").slice(1);
    const target = keys.reduce((node, key) => node[key], document);
    return walk(target, path, [...refs, schema.$ref]);
  }
  return [
    ...Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => [
      `${path}.${key}`,
      ...walk(inner, `${path}.${key}`),
    ]),
    ...(isInput ? (schema.required ?? []).map((key: string) => `${path}.${key}${REQUIRED}`) : []),
    ...(schema.enum ?? []).map((value: string) => `${path} = ${value}`),
    ...[schema.anyOf, schema.oneOf, schema.allOf].flat().flatMap((inner) => walk(inner, path)),
    ...[schema.items, schema.additionalProperties].flatMap((inner) => walk(inner, `${path}[]`)),
  ];
}

function routesOf(document: Json): string[] {
  const jsonOf = (body: Json) => body?.content?.["application/json"]?.schema;
  return Object.entries<Json>(document.paths).flatMap(([path, methods]) =>
    Object.entries<Json>(methods).flatMap(([method, { operationId, parameters = [], requestBody, responses }]) => {
      const route = `${method} ${path}`;
      return [
        `${route} is the client's ${operationId}`,
        ...parameters.flatMap(({ name, required }: Json) =>
          required ? [`${route} ?${name}`, `${route} ?${name}${REQUIRED}`] : [`${route} ?${name}`],
        ),
        ...fieldsOf(jsonOf(requestBody), `${route} body`, true, document),
        ...fieldsOf(jsonOf(responses["200"]), `${route} reply`, false, document),
      ];
    }),
  );
}

async function toolsOf(version: Version, url: string): Promise<string[]> {
  const client = new Client({ name: "upgrade-test", version: "1" });
  const args = [version.path("dist/cli/main.js"), "mcp", "--url", url];
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  const { tools } = await client.listTools().finally(() => client.close());
  return tools.flatMap(({ name, inputSchema }) => [name, ...fieldsOf(inputSchema, name, true)]);
}

async function exportsOf(version: Version): Promise<string[]> {
  const { exports, bin } = JSON.parse(readFileSync(version.path("package.json"), "utf8"));
  const lines = Object.keys(bin);
  for (const [entry, { types, default: code }] of Object.entries<Json>(exports)) {
    lines.push(entry);
    if (!types) continue;
    const values = Object.entries(await version.load(code));
    lines.push(...values.map(([name, value]) => `${entry} ${name}: ${typeof value}`));
    const declared = readFileSync(version.path(types), "utf8").matchAll(
      /^export (?:type )?\{([^}]*)\}|^export (?:interface|type) (\w+)/gm,
    );
    for (const [, list, single] of declared) {
      const names = (list ?? single ?? "").split(",").map((item) => item.trim().split(" ").at(-1));
      lines.push(...names.filter(Boolean).map((name) => `${entry} ${name}`));
    }
  }
  return lines;
}

async function interfaceOf(version: Version) {
  const folder = mkdtempSync(join(tmpdir(), "signals-upgrade-"));
  const server = await version.serve(folder);
  try {
    const printer = new URL("print-commands.mjs", import.meta.url).href;
    const { Config } = await version.load("dist/schemas/config/index.js");
    const scrape = await (await fetch(`${server.url}/metrics`)).text();
    return {
      routes: routesOf(await server.call("GET /api/openapi.json")),
      commands: (await version.run([], folder, ["--import", printer])).stdout.split("\n"),
      settings: fieldsOf(z.toJSONSchema(Config, { io: "input", unrepresentable: "any" }), "", true),
      exports: await exportsOf(version),
      tools: await toolsOf(version, server.url),
      metrics: scrape.match(/(?<=^# TYPE )signals_.*/gm) ?? [],
    };
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true, force: true });
  }
}

describe("the released interface", () => {
  let before: Record<string, string[]>;
  let now: Record<string, string[]>;
  beforeAll(async () => {
    before = await interfaceOf(released);
    now = await interfaceOf(current);
  });

  test.each([
    ["routes", "post /api/signals/{id}/resolve body.release"],
    ["commands", "signals queue dispose --until VALUE"],
    ["settings", ".kafka.sasl.username"],
    ["exports", "./vitest testDataset: function"],
    ["tools", "list_signals"],
    ["metrics", expect.stringMatching(/ gauge$/)],
  ])("keeps its %s", (kind, sample) => {
    const [old, kept] = [before[kind]!, now[kind]!];
    expect(old).toContainEqual(sample);
    expect(old.filter((line) => !line.endsWith(REQUIRED) && !kept.includes(line))).toEqual([]);

    // A new route, command or object may require what it likes.
    const subjectOf = (line: string) =>
      line.slice(0, -REQUIRED.length).replace(/(\.[^. ]+| [-?]\S+| argument \d+)$/, "");
    const existed = (subject: string) =>
      old.some((line) => line === subject || line.startsWith(`${subject}.`) || line.startsWith(`${subject} `));
    const demands = kept.filter((line) => line.endsWith(REQUIRED) && !old.includes(line));
    expect(demands.filter((line) => existed(subjectOf(line)))).toEqual([]);
  });
});
