/** For tests only: as much of ClickHouse's HTTP interface as the client uses, in front of the embedded engine. */
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { Session } from "chdb";
import pLimit from "p-limit";

const { folder, port, tlsPort, certFile, keyFile, username, password } = JSON.parse(process.argv[2] ?? "");

/** A server's defaults for `http_max_uri_size` and `http_max_field_value_size`. */
const MAX_URI_BYTES = 2 ** 20;
const MAX_FIELD_BYTES = 2 ** 17;
const NOT_SETTINGS = new Set(["query", "query_id", "database", "default_format", "wait_end_of_query"]);

const idle = Array.from({ length: 4 }, () => new Session(folder));
const limit = pLimit(idle.length);
const literal = (value: string) => `'${value.replace(/['\\]/g, "\\$&")}'`;

async function execute(session: Session, query: string, fields: URLSearchParams) {
  const settings = [...fields].filter(([name]) => !NOT_SETTINGS.has(name));
  const statements = settings.map(([name, value]) => `SET ${name} = ${literal(value)}`);
  await session.queryAsync([`USE \`${fields.get("database") ?? "default"}\``, ...statements].join(";"));
  return (await session.queryAsync(query, { format: fields.get("default_format") ?? "TabSeparated" })).bytes();
}

async function answer(request: IncomingMessage): Promise<Uint8Array | string> {
  const { pathname, searchParams: fields } = new URL(request.url ?? "", "http://localhost");
  if (pathname === "/ping") return "Ok.\n";
  const body = await text(request);
  if (request.headers.authorization !== `Basic ${btoa(`${username}:${password}`)}`) {
    throw new Error("Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)");
  }
  if ([...fields.values()].some((value) => Buffer.byteLength(value) > MAX_FIELD_BYTES)) {
    throw new Error("Code: 1000. DB::Exception: HTML Form Exception: Field value too long. (POCO_EXCEPTION)");
  }
  const query = fields.has("query") ? `${fields.get("query")}\n${body}` : body;
  return limit(async () => {
    const session = idle.pop() as Session;
    return execute(session, query, fields).finally(() => idle.push(session));
  });
}

function serve(request: IncomingMessage, response: ServerResponse) {
  answer(request).then(
    (bytes) => response.end(bytes),
    (error) => response.writeHead(500).end(error.message),
  );
}

const options = { maxHeaderSize: MAX_URI_BYTES, keepAliveTimeout: 30_000 };
const certificate = { cert: readFileSync(certFile), key: readFileSync(keyFile) };
createTlsServer({ ...options, ...certificate }, serve).listen(tlsPort, "127.0.0.1");
createServer(options, serve).listen(port, "127.0.0.1");
