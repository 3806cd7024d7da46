import type { ClickHouseClient } from "@clickhouse/client";

export type Params = Record<string, unknown>;

/** The engine, in process or on a server. Users' text goes in `params`, in rows or through `literal`. */
export interface Warehouse {
  select<Row>(sql: string, params?: Params): Promise<Row[]>;
  /** Rows as unescaped tab-separated bytes, for values that hold no tab and no line break. */
  selectRaw(sql: string): Promise<Buffer>;
  insert(table: string, rows: object[]): Promise<void>;
  /** Rows that are JSON already: objects by column name, or lists in the order of the columns. */
  insertJson(table: string, lines: string[]): Promise<void>;
  command(sql: string, params?: Params): Promise<void>;
  close(): Promise<void>;
}

export const READ_SETTINGS = [
  // Every number that we store is below 2^53.
  "output_format_json_quote_64bit_integers = 0",
  // A condition on a partition's column is on the key too, so pruning before FINAL is safe.
  "defer_partition_pruning_after_final = 0",
  // A read of a rollup looks at its tables several times, and must see the same rows each time.
  "enable_shared_storage_snapshot_in_query = 1",
  "use_query_condition_cache = 0",
].join(", ");

/** One lone surrogate would fail the whole insert. JSON.stringify escapes no other surrogate. */
export function wellFormedJson(row: object): string {
  const json = JSON.stringify(row);
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:ud[89a-f]..|.)/g, (escaped) => (escaped.length > 2 ? "\ufffd" : escaped));
}

/** An asynchronous insert could be acknowledged before it is stored. An object for a String column keeps its text. */
export const INSERT_SETTINGS = {
  async_insert: 0,
  input_format_json_read_objects_as_strings: 1,
  // The sessions of one import may lie years apart.
  max_partitions_per_insert_block: "0",
} as const;

export interface Connection {
  client: ClickHouseClient;
  /** With `INSERT_SETTINGS`. */
  insert(table: string, format: "JSONEachRow" | "JSONCompactEachRow", lines: string[]): Promise<unknown>;
}

/** An in-process connection runs one query at a time, so embedded mode passes several. */
export function createWarehouse(
  connections: [Connection, ...Connection[]],
  explain = (error: unknown): unknown => error,
): Warehouse {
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

  async function insertJson(table: string, lines: string[]): Promise<void> {
    const format = lines[0]?.startsWith("[") ? "JSONCompactEachRow" : "JSONEachRow";
    if (lines.length) await run((connection) => connection.insert(table, format, lines));
  }

  return {
    command,
    select: <Row>(sql: string, params?: Params) =>
      run(async ({ client }) => {
        const query = `${sql} SETTINGS ${READ_SETTINGS}`;
        return (await client.query({ query, query_params: params, format: "JSONEachRow" })).json<Row>();
      }),
    selectRaw: (sql) =>
      run(async ({ client }) => {
        // Without the wait, a server can answer 200 and then break off with an error in the middle of the rows.
        const settings = { wait_end_of_query: 1 } as const;
        const { stream } = await client.exec({ query: `${sql} FORMAT TabSeparatedRaw`, clickhouse_settings: settings });
        return Buffer.concat(await stream.toArray());
      }),
    insert: (table, rows) => insertJson(table, rows.map(wellFormedJson)),
    insertJson,
    async close() {
      await Promise.all(connections.map(({ client }) => client.close()));
    },
  };
}
