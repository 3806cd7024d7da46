/** A cluster with the rights that docs/permissions.md lists and no more: Kafka with ACLs, one ClickHouse database, PgBouncer. */

import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import kafkajs from "kafkajs";
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { createClient } from "../../src/client/client.js";
import { ClickHouseSettings, KafkaSettings } from "../../src/schemas/config/cluster.js";
import { createKafka } from "../../src/stream/kafka.js";
import { createPublisher } from "../../src/stream/publisher.js";
import { ensureTopics } from "../../src/stream/topics.js";
import { connectWarehouse, openRemoteWarehouse } from "../../src/warehouse/remote.js";
import { runCli, spawnServer } from "../support/cli.js";
import { postOtlp, signalOf } from "../support/server.js";
import { CLICKHOUSE_USER } from "./servers/clickhouse.js";
import { eventually, isInstalled, scratchFolder, uniqueName } from "./servers/daemon.js";
import { SASL_USER, silent, withAdmin } from "./servers/kafka.js";
import { startPgBouncer } from "./servers/pgbouncer.js";
import { createDatabase, queryPostgres } from "./servers/postgres.js";
import { requestOf, spansOf } from "./traffic.js";

const { kafka, clickhouse, postgres } = inject("servers");
const { AclOperationTypes: Operation, AclResourceTypes: Resource, AclPermissionTypes, ResourcePatternTypes } = kafkajs;
const id = uniqueName();
const password = "a-limited-password";
const admin = connectWarehouse(ClickHouseSettings.parse({ url: clickhouse.url }));
afterAll(admin.close);

const kafkaAs = (username: string) => ({
  brokers: kafka.secured?.brokers,
  tls: { caFile: kafka.secured?.caFile },
  sasl: { mechanism: "plain", username, password: SASL_USER.password },
  topic: id,
  group: id,
  partitions: 2,
});

describe.runIf(kafka.secured && clickhouse.secured && isInstalled("pgbouncer"))("with the least rights", () => {
  const folder = scratchFolder("rights");
  let pgbouncer: Awaited<ReturnType<typeof startPgBouncer>>;
  let database: string;

  beforeAll(async () => {
    const settings = KafkaSettings.parse({ brokers: kafka.brokers, topic: id, partitions: 2 });
    await ensureTopics(createKafka({ settings, log: silent }), settings);
    await admin.command("CREATE DATABASE limited");
    database = await createDatabase(postgres.url, id);
    await queryPostgres(database, `CREATE USER ${id} PASSWORD '${password}'`);
    // Nothing may rely on the database's default.
    await queryPostgres(database, `ALTER DATABASE ${id} SET default_transaction_isolation = 'serializable'`);
    pgbouncer = await startPgBouncer(database, { user: id, password });
    const common = { publicUrl: "https://signals.example.com", redaction: { key: "the-key-of-the-cluster-tests" } };
    for (const username of ["limited", "reader"]) {
      const own = {
        url: new URL(clickhouse.url).origin,
        database: "limited",
        username,
        password: CLICKHOUSE_USER.password,
      };
      const worker = { kafka: kafkaAs("worker"), clickhouse: own, postgres: { url: pgbouncer.url } };
      writeFileSync(join(folder, `${username}.yaml`), stringify({ ...common, ...worker }));
    }
    writeFileSync(join(folder, "collector.yaml"), stringify({ ...common, kafka: kafkaAs("collector") }));
  });
  afterAll(async () => {
    await pgbouncer.close();
    rmSync(folder, { recursive: true });
  });

  const workerAs = (user: string) => ["--config", `${user}.yaml`, "--role", "detector,alerts,api"];
  const [WORKER, READER] = [workerAs("limited"), workerAs("reader")];
  const COLLECTOR = ["--config", "collector.yaml", "--role", "collector"];

  async function failuresOf(flags: string[]) {
    const { code, stdout } = await runCli(["doctor", "--json", ...flags], { cwd: folder });
    const failed = JSON.parse(stdout).checks.filter(({ status }) => status === "failed");
    expect(code).toBe(failed.length ? 1 : 0);
    return new Map<string, string>(failed.map(({ name, text }) => [name, text]));
  }

  test("the start and the doctor say what is missing, and the documented rights mend it", async () => {
    async function expectRefusal() {
      const { code, stderr } = await runCli(["serve", "--port", "0", ...READER], { cwd: folder });
      expect([code, stderr]).toEqual([2, expect.stringContaining("signals doctor")]);
      expect(stderr).not.toMatch(/^\s+at /m);
    }
    await expectRefusal();
    const failures = await failuresOf(READER);
    const topics = ["", ".sessions", ".dead"].map((suffix) => `Topic ${id}${suffix}`);
    expect([...failures.keys()]).toEqual([...topics, "Kafka groups", "ClickHouse grants", "PostgreSQL grants"]);
    expect(failures.get("ClickHouse grants")).toMatch(
      /GRANT INSERT ON limited\.\* TO reader;.*TABLE ENGINE ON MergeTree/,
    );
    for (const sql of failures.get("PostgreSQL grants")?.match(/GRANT [^;]+/g) ?? [])
      await queryPostgres(database, sql);
    await expectRefusal();
    const allow = (user: string, operation: number, resourceType: number, resourcePatternType: number) => ({
      principal: `User:${user}`,
      host: "*",
      permissionType: AclPermissionTypes.ALLOW,
      resourceName: id,
      operation,
      resourceType,
      resourcePatternType,
    });
    const acl = [
      allow("collector", Operation.WRITE, Resource.TOPIC, ResourcePatternTypes.LITERAL),
      allow("worker", Operation.READ, Resource.TOPIC, ResourcePatternTypes.PREFIXED),
      allow("worker", Operation.WRITE, Resource.TOPIC, ResourcePatternTypes.PREFIXED),
      allow("worker", Operation.READ, Resource.GROUP, ResourcePatternTypes.PREFIXED),
    ];
    await withAdmin(kafka.brokers, (client) => client.createAcls({ acl }));
    expect([...(await failuresOf(WORKER)), ...(await failuresOf(COLLECTOR))]).toEqual([]);
  });

  test("spans are counted, a signal regresses, and erasure and retention work", async () => {
    const [worker, collector] = await Promise.all(
      [WORKER, COLLECTOR].map((flags) => spawnServer(flags, { cwd: folder })),
    );
    onTestFinished(async () => void (await Promise.all([worker.stop(), collector.stop()])));
    const api = createClient({ url: worker.url });
    await api.applySignal(signalOf({ id: "tool-calls", detector: { rule: "toolCalls" } }));
    await api.resolveSignal({ id: "tool-calls" });
    await postOtlp(collector.url, requestOf(["kept", "erased"].flatMap((session) => spansOf({ session }))));
    await api.flush();
    expect(await api.getSignal({ id: "tool-calls" })).toMatchObject({ state: "regressed", sessions: { matched: 2 } });
    expect(await api.forget({ session: "erased" })).toMatchObject({ sessions: 1, traces: 1 });
    expect((await api.getSignal({ id: "tool-calls" })).sessions.matched).toBe(1);
    expect((await api.listDeadLetters()).total).toBe(0);
    const { jobs } = await api.getStatus();
    expect(jobs).toContainEqual({ name: "retention", lastSucceededAt: expect.any(String), error: null });
    expect(worker.output.stderr + collector.output.stderr).not.toContain('"level":"error"');
  });
});

test.runIf(kafka.secured)(
  "Kafka takes a token from a file or a program, and refuses one that has expired",
  async () => {
    const folder = scratchFolder("token");
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const part = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
    const tokenOf = (seconds: number) =>
      `${part({ alg: "none" })}.${part({ sub: SASL_USER.username, exp: Date.now() / 1000 + seconds })}.`;
    const tokenFile = join(folder, "token");
    async function connect(source: object) {
      const settings = KafkaSettings.parse({
        ...kafkaAs(""),
        topic: "tokens",
        sasl: { mechanism: "OAUTHBEARER", ...source },
      });
      const publisher = createPublisher({ settings, log: silent });
      await publisher.check().finally(publisher.close);
    }
    writeFileSync(tokenFile, `\ufeff${tokenOf(600)}\r\n`);
    await connect({ tokenFile });
    await connect({ tokenCommand: ["echo", tokenOf(600)] });
    await expect(connect({ tokenCommand: ["echo", tokenOf(-600)] })).rejects.toThrow("Kafka is not available");
  },
);

describe("ClickHouse", () => {
  test("stops a statement that the client has given up on", async () => {
    const warehouse = await openRemoteWarehouse(ClickHouseSettings.parse({ url: clickhouse.url, timeout: "1s" }));
    onTestFinished(warehouse.close);
    await expect(warehouse.select(`SELECT sum(sleepEachRow(0.00001)) AS ${id} FROM system.numbers`)).rejects.toThrow(
      /time/i,
    );
    const running = `SELECT 1 FROM system.processes WHERE query LIKE '%AS ${id}%' AND query_id != queryID()`;
    await eventually("the statement to stop", async () => !(await admin.select(running)).length, 20_000);
  });

  test("takes the database from the address, unless the settings name another", async () => {
    const url = `${clickhouse.url}/${id}_path`;
    const warehouse = await openRemoteWarehouse(ClickHouseSettings.parse({ url }));
    expect(await warehouse.select("SELECT currentDatabase() AS name").finally(warehouse.close)).toEqual([
      { name: `${id}_path` },
    ]);
    await expect(openRemoteWarehouse(ClickHouseSettings.parse({ url, database: "other" }))).rejects.toThrow(
      "Remove the path",
    );
  });
});
