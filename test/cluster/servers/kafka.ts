import { execFile } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { pino } from "pino";
import { KafkaSettings } from "../../../src/schemas/config/cluster.js";
import { createKafka } from "../../../src/stream/kafka.js";
import { makeCertificate } from "./certificates.js";
import { ARTIFACTS, createDaemon, freePort, ROOT, scratchFolder } from "./daemon.js";

const run = promisify(execFile);
export const SASL_USER = { username: "signals", password: "a-test-password" };
/** These have the same password, and only the rights that a test gives them. */
const LIMITED_USERS = ["collector", "worker"];
export const silent = pino({ level: "silent" });

/** The first call downloads the broker with Maven. */
async function classpath() {
  const pom = join(ROOT, "test/cluster/servers/pom.xml");
  const file = join(ARTIFACTS, `classpath-${createHash("sha256").update(readFileSync(pom)).digest("hex").slice(0, 8)}`);
  if (!existsSync(file) || !readFileSync(file, "utf8").split(delimiter).every(existsSync)) {
    await run("mvn", ["-B", "-q", "-f", pom, "dependency:build-classpath", `-Dmdep.outputFile=${file}`]).catch(
      (error) => {
        throw new Error(`Install Java 17 and Maven, or set SIGNALS_TEST_KAFKA_BROKERS. ${error.stdout}`, {
          cause: error,
        });
      },
    );
  }
  return readFileSync(file, "utf8");
}

export async function withAdmin<T>(
  brokers: string,
  work: (admin: ReturnType<ReturnType<typeof createKafka>["admin"]>) => Promise<T>,
) {
  const admin = createKafka({ settings: KafkaSettings.parse({ brokers }), log: silent }).admin();
  try {
    await admin.connect();
    return await work(admin);
  } finally {
    await admin.disconnect();
  }
}

function securedListener(folder: string) {
  const { certFile, keyFile } = makeCertificate(folder);
  const keystore = join(folder, "keystore.pem");
  writeFileSync(keystore, Buffer.concat([readFileSync(keyFile), readFileSync(certFile)]));
  const modules = "org.apache.kafka.common.security";
  const user = [SASL_USER.username, ...LIMITED_USERS].map((name) => `user_${name}="${SASL_USER.password}"`).join(" ");
  const properties = {
    "ssl.keystore.type": "PEM",
    "ssl.keystore.location": keystore,
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
    // Kafka's own validator, which takes an unsigned token that has not expired.
    "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": `${modules}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": `User:ANONYMOUS;User:${SASL_USER.username}`,
    "listener.name.sasl_ssl.plain.sasl.jaas.config": `${modules}.plain.PlainLoginModule required ${user};`,
    "listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config": `${modules}.scram.ScramLoginModule required;`,
    "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": `${modules}.scram.ScramLoginModule required;`,
  };
  return { certFile, properties };
}

/** Apache Kafka in KRaft mode. Each node has a plain listener and one for SASL over TLS. */
export async function startOwnKafka(name: string, count = 1) {
  const folder = scratchFolder("kafka");
  const address = async () => `127.0.0.1:${await freePort()}`;
  const nodes = [];
  for (let id = 1; id <= count; id++) {
    nodes.push({ id, plain: await address(), secured: await address(), controller: await address() });
  }
  const secured = securedListener(folder);
  const common = {
    "process.roles": "broker,controller",
    "controller.quorum.voters": nodes.map(({ id, controller }) => `${id}@${controller}`).join(),
    "controller.listener.names": "CONTROLLER",
    "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
    "auto.create.topics.enable": false,
    "offsets.topic.replication.factor": count,
    "offsets.topic.num.partitions": count,
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    // A broker that was killed must wait out its own session before it can register again.
    "broker.session.timeout.ms": 5000,
    "broker.heartbeat.interval.ms": 500,
    "log.cleaner.dedupe.buffer.size": 4 * 2 ** 20,
    ...secured.properties,
  };
  // The quick compiler alone halves the processor time of a start.
  const java = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", await classpath()];
  const users = ["SCRAM-SHA-256", "SCRAM-SHA-512"].map(
    (mechanism) => `--add-scram=${mechanism}=[name=${SASL_USER.username},password=${SASL_USER.password}]`,
  );
  const clusterId = `--cluster-id=${randomBytes(16).toString("base64url")}`;
  const daemons = await Promise.all(
    nodes.map(async (node) => {
      const own = {
        "node.id": node.id,
        listeners: `PLAINTEXT://${node.plain},SASL_SSL://${node.secured},CONTROLLER://${node.controller}`,
        "log.dirs": join(folder, `data-${node.id}`),
      };
      const file = join(folder, `server-${node.id}.properties`);
      const lines = Object.entries({ ...common, ...own }).map(([key, value]) => `${key}=${value}\n`);
      writeFileSync(file, lines.join(""));
      await run("java", [...java, "kafka.tools.StorageTool", "format", "-c", file, clusterId, ...users]);
      return createDaemon(`${name}-kafka${count > 1 ? `-${node.id}` : ""}`, {
        command: ["java", ...java, "kafka.Kafka", file],
        isReady: () => withAdmin(node.plain, async (admin) => (await admin.describeCluster()).brokers.length === count),
      });
    }),
  );
  await Promise.all(daemons.map((daemon) => daemon.start()));
  return {
    brokers: nodes.map((node) => node.plain).join(),
    secured: { brokers: nodes.map((node) => node.secured).join(), caFile: secured.certFile },
    daemons,
    async close() {
      await Promise.all(daemons.map((daemon) => daemon.stop()));
      rmSync(folder, { recursive: true });
    },
  };
}

export type KafkaServer = Pick<Awaited<ReturnType<typeof startOwnKafka>>, "brokers" | "close"> &
  Partial<Awaited<ReturnType<typeof startOwnKafka>>>;

/** A named broker tells clients its own address, so no relay can cut it off: it has no `daemons`. */
export async function startKafka(name: string, count?: number): Promise<KafkaServer> {
  const brokers = process.env.SIGNALS_TEST_KAFKA_BROKERS;
  return brokers ? { brokers, close: async () => {} } : startOwnKafka(name, count);
}
