/** TLS, credentials, and what a frozen or cut-off connection leaves behind. */
import { sql } from "kysely";
import { describe, expect, inject, test } from "vitest";
import { ClickHouseSettings, KafkaSettings, PostgresSettings } from "../../src/schemas/config/cluster.js";
import { InputError, UnavailableError } from "../../src/schemas/errors.js";
import { postgresDialect } from "../../src/signal-store/engines/postgres.js";
import { createStore, type Store } from "../../src/signal-store/store.js";
import { createPublisher } from "../../src/stream/publisher.js";
import { openRemoteWarehouse } from "../../src/warehouse/remote.js";
import { CLICKHOUSE_USER } from "./servers/clickhouse.js";
import { uniqueName } from "./servers/daemon.js";
import { SASL_USER, silent } from "./servers/kafka.js";
import { createDatabase, POSTGRES_PASSWORD } from "./servers/postgres.js";

const { kafka, clickhouse, postgres } = inject("servers");
const UNTRUSTED = /self.signed certificate/;

describe.runIf(kafka.secured)("Kafka over TLS", () => {
  async function publish(overrides: object) {
    const { brokers, caFile } = kafka.secured ?? {};
    const sasl = { mechanism: "plain", ...SASL_USER };
    const settings = KafkaSettings.parse({ brokers, tls: { caFile }, sasl, topic: "tls", partitions: 1, ...overrides });
    const publisher = createPublisher({ settings, log: silent });
    const batch = { receivedAtMs: 1, spans: [], logs: [], messages: new Map(), rejected: { "no id": 1 } };
    await publisher.publish(batch).finally(publisher.close);
  }

  test.each(["PLAIN", "scram-sha-256", "SCRAM-SHA-512"])("takes only the right password with %s", async (mechanism) => {
    await publish({ sasl: { mechanism, ...SASL_USER } });
    await expect(publish({ sasl: { mechanism, ...SASL_USER, password: "wrong" } })).rejects.toThrow(/authentication/i);
  });

  test("refuses an unknown authority", () => expect(publish({ tls: true })).rejects.toThrow(UNTRUSTED));
});

describe.runIf(clickhouse.secured)("ClickHouse over TLS", () => {
  async function ask(overrides: object) {
    const { url, caFile } = clickhouse.secured ?? {};
    const settings = ClickHouseSettings.parse({ url, tls: { caFile }, ...CLICKHOUSE_USER, ...overrides });
    const warehouse = await openRemoteWarehouse(settings);
    return warehouse.select("SELECT currentDatabase() AS name").finally(warehouse.close);
  }

  test("works in its own database", async () => expect(await ask({})).toEqual([{ name: "signals" }]));
  test("names the settings for a wrong password", () => expect(ask({ password: "x" })).rejects.toThrow(InputError));
  test("refuses an unknown authority", () => expect(ask({ tls: undefined })).rejects.toThrow(UNTRUSTED));
});

function withStore<T>(settings: object, work: (store: Store) => Promise<T>) {
  const store = createStore(postgresDialect(PostgresSettings.parse(settings)));
  return work(store).finally(store.close);
}

describe.runIf(postgres.caFile)("PostgreSQL over TLS", () => {
  const url = Object.assign(new URL(postgres.url), { password: "" }).href;
  const ask = (overrides: object) =>
    withStore({ url, password: POSTGRES_PASSWORD, tls: { caFile: postgres.caFile }, ...overrides }, async ({ db }) => {
      return (await sql`SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()`.execute(db)).rows;
    });

  test("is encrypted", async () => expect(await ask({})).toEqual([{ ssl: true }]));
  test("names the settings for a wrong password", () => expect(ask({ password: "x" })).rejects.toThrow(InputError));
  test("refuses an unknown authority", () => expect(ask({ tls: true })).rejects.toThrow(UNTRUSTED));
});

test("a process that freezes inside a transaction loses its rows, and writes nothing", async () => {
  const url = await createDatabase(postgres.url, uniqueName());
  await withStore({ url, idleTransactionTimeout: "3s" }, async (store) => {
    await sql`CREATE TABLE notes (id integer PRIMARY KEY, author text)`.execute(store.db);
    const frozen = store.transaction(async (tx) => {
      await sql`INSERT INTO notes VALUES (1, 'frozen')`.execute(tx);
      await withStore({ url }, (other) =>
        other.transaction((tx) => sql`INSERT INTO notes VALUES (1, 'next')`.execute(tx)),
      );
    });
    await expect(frozen).rejects.toThrow(UnavailableError);
    expect((await sql`SELECT author FROM notes`.execute(store.db)).rows).toEqual([{ author: "next" }]);
  });
});
