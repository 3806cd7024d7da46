import { text } from "node:stream/consumers";
import type { ClickHouseClient, ClickHouseSettings } from "@clickhouse/client";

export type Params = Record<string, unknown>;

/** The engine, in process or on a server. Users' text goes in `params`, in rows or through `literal`. */
export interface Warehouse {
  select<Row>(sql: string, params?: Params): Promise<Row[]>;
  /** Rows as unescaped tab-separated bytes, for values that hold no tab and no line break. */
  selectRaw(sql: string): Promise<Buffer>;
  insert(table: string, rows: object[]): Promise<void>;
  /** Rows as unescaped tab-separated text, in the order of the columns. */
  insertRaw(table: string, lines: string[]): Promise<void>;
  command(sql: string, params?: Params): Promise<void>;
  /** For a statement that answers, and takes no format. */
  commandText(sql: string): Promise<string>;
  /** What `select` puts after SETTINGS, for an INSERT that selects. */
  readSettings: string;
  close(): Promise<void>;
}

export const READ_SETTINGS = {
  // Every number that we store is below 2^53.
  output_format_json_quote_64bit_integers: 0,
  // A condition on a partition's column is on the key too, so pruning before FINAL is safe.
  defer_partition_pruning_after_final: 0,
  // A read of a rollup looks at its tables several times, and must see the same rows each time.
  enable_shared_storage_snapshot_in_query: 1,
  use_query_condition_cache: 0,
};

/** One lone surrogate would fail the whole insert. JSON.stringify escapes no other surrogate. */
export function wellFormedJson(row: object): string {
  const json = JSON.stringify(row);
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:ud[89a-f]..|.)/g, (escaped) => (escaped.length > 2 ? "\ufffd" : escaped));
}

/** An asynchronous insert could be acknowledged before it is stored. An object for a String column keeps its text. */
export const INSERT_SETTINGS = {
  async_insert: 0,
  // Inserts are small and frequent. Threads to parse one, and statistics of each column, cost more than its rows.
  input_format_parallel_parsing: 0,
  materialize_statistics_on_insert: 0,
  input_format_json_read_objects_as_strings: 1,
  // The sessions of one import may lie years apart.
  max_partitions_per_insert_block: "0",
} as const;

/** Joining them first would widen all the text to two bytes a character for the sake of one. */
function bytesOf(lines: string[]): Buffer {
  const bytes = Buffer.allocUnsafe(lines.reduce((sum, line) => sum + 3 * line.length + 1, 0));
  let end = 0;
  for (const line of lines) {
    end += bytes.write(line, end);
    bytes[end++] = 0x0a;
  }
  return bytes.subarray(0, end);
}

const BAD_ROW =
  /\b(CANNOT_PARSE_\w+|CANNOT_READ_ARRAY_FROM_TEXT|INCORRECT_DATA|TOO_LARGE_STRING_SIZE|DECIMAL_OVERFLOW)\b/;

/** Whether the engine refused an insert for what it holds, so that another try would fail too. */
export const isBadRow = (error: unknown): boolean =>
  error instanceof Error && BAD_ROW.test("type" in error ? String(error.type) : error.message);

export const isDenied = (error: unknown): boolean =>
  error instanceof Error && "type" in error && error.type === "ACCESS_DENIED";

export interface Connection {
  client: ClickHouseClient;
  /** With `INSERT_SETTINGS`. */
  insert(table: string, format: "JSONEachRow" | "TabSeparated", bytes: Buffer): Promise<unknown>;
}

interface Options {
  explain?(error: unknown): unknown;
  /** In place of `READ_SETTINGS`. */
  readSettings?: Partial<typeof READ_SETTINGS>;
  /** Sent beside each read, for those that a server looks at before it parses the statement. */
  requestSettings?: ClickHouseSettings;
}

/** An in-process connection runs one query at a time, so embedded mode passes several. */
export function createWarehouse(
  connections: [Connection, ...Connection[]],
  { explain = (error) => error, readSettings = READ_SETTINGS, requestSettings }: Options = {},
): Warehouse {
  const settings = Object.entries(readSettings).map(([name, value]) => `${name} = ${value}`);
  const lanes = connections.map((connection) => ({ connection, running: 0 }));

  async function run<T>(task: (connection: Connection) => Promise<T>): Promise<T> {
    const lane = lanes.reduce((best, next) => (next.running < best.running ? next : best));
    lane.running++;
    try {
      return await task(lane.connection);
    } catch (error) {
      throw explain(error);
    } finally {
      lane.running--;
    }
  }

  async function command(query: string, params?: Params): Promise<void> {
    await run(({ client }) => client.command({ query, query_params: params }));
  }

  async function insert(table: string, format: Parameters<Connection["insert"]>[1], lines: string[]): Promise<void> {
    if (lines.length) await run((connection) => connection.insert(table, format, bytesOf(lines)));
  }

  return {
    readSettings: settings.join(", "),
    command,
    commandText: (query) => run(async ({ client }) => text((await client.exec({ query })).stream)),
    select: <Row>(sql: string, params?: Params) =>
      run(async ({ client }) => {
        const query = `${sql} SETTINGS ${settings}`;
        return (
          await client.query({
            query,
            query_params: params,
            format: "JSONEachRow",
            clickhouse_settings: requestSettings,
          })
        ).json<Row>();
      }),
    selectRaw: (sql) =>
      run(async ({ client }) => {
        // Without the wait, a server can answer 200 and then break off with an error in the middle of the rows.
        const clickhouse_settings = { ...requestSettings, wait_end_of_query: 1 } as const;
        const { stream } = await client.exec({ query: `${sql} FORMAT TabSeparatedRaw`, clickhouse_settings });
        return Buffer.concat(await stream.toArray());
      }),
    insert: (table, rows) => insert(table, "JSONEachRow", rows.map(wellFormedJson)),
    insertRaw: (table, lines) =>
      insert(
        table,
        "TabSeparated",
        lines.map((line) => line.replaceAll("\\", "\\\\")),
      ),
    async close() {
      await Promise.all(connections.map(({ client }) => client.close()));
    },
  };
}
