import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeCertificate } from "./certificates.js";
import { createDaemon, type Daemon, freePort, ROOT, type Server, scratchFolder } from "./daemon.js";
import { startRelay } from "./relay.js";

export const CLICKHOUSE_USER = { username: "signals", password: "a-test-password" };

function library() {
  const folder = join(ROOT, "node_modules/@chdb");
  const found = readdirSync(folder).map((name) => join(folder, name, "libchdb.so"));
  return found.find(existsSync) ?? "libchdb.so";
}

/** clickhouse-local cannot create users, so this one has from the start the grants that docs/permissions.md lists. */
const documentedGrants = () =>
  (
    readFileSync(join(ROOT, "docs/permissions.md"), "utf8")
      .split("### ")[2]
      ?.match(/^GRANT .*(?= TO signals;)/gm) ?? []
  ).map((grant) => `<query>${grant.replace("signals.*", "limited.*")}</query>`);

const usersXml = ({ username, password }: typeof CLICKHOUSE_USER) => `<clickhouse>
  <profiles><default/></profiles>
  <users>
    <default><password/></default>
    <${username}><password>${password}</password><access_management>1</access_management></${username}>
    <limited><password>${password}</password><grants>${documentedGrants().join("")}</grants></limited>
    <reader><password>${password}</password><grants><query>GRANT SELECT ON limited.*</query></grants></reader>
  </users>
</clickhouse>`;

/** The server listens for as long as its query runs. */
const LISTEN = `SYSTEM START LISTEN HTTP; SELECT sleep(1) FROM numbers(86400) SETTINGS max_block_size = 1 FORMAT Null`;

/** ClickHouse's real HTTP server, with its users and limits. It runs as clickhouse-local, so nothing is replicated. */
export async function startOwnClickHouse(name: string) {
  const folder = scratchFolder("clickhouse");
  const certificate = makeCertificate(folder);
  const port = await freePort();
  writeFileSync(join(folder, "users.xml"), usersXml(CLICKHOUSE_USER));
  writeFileSync(
    join(folder, "config.xml"),
    `<clickhouse>
      <listen_host>127.0.0.1</listen_host>
      <http_port>${port}</http_port>
      <access_control_improvements>
        <table_engines_require_grant>true</table_engines_require_grant>
        <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
      </access_control_improvements>
      <users_config>users.xml</users_config>
    </clickhouse>`,
  );
  const flags = [`--config-file=${join(folder, "config.xml")}`, `--path=${join(folder, "data")}`, "--query", LISTEN];
  const daemon = createDaemon(`${name}-clickhouse`, {
    cwd: folder,
    command: ["python3", join(ROOT, "test/cluster/servers/run_clickhouse.py"), library(), ...flags],
    isReady: async () => (await fetch(`http://127.0.0.1:${port}/ping`)).ok,
  });
  await daemon.start();
  const url = `http://${CLICKHOUSE_USER.username}:${CLICKHOUSE_USER.password}@127.0.0.1:${port}`;
  // clickhouse-local does not listen for TLS, so a relay ends it, as a load balancer would.
  const secured = await startRelay(url, port, { certificate });
  return {
    url,
    secured: { url: `https://${new URL(secured.url).host}`, caFile: certificate.certFile },
    daemon,
    crash: () => daemon.stop(),
    recover: daemon.start,
    async close() {
      await Promise.all([secured.close(), daemon.stop()]);
      rmSync(folder, { recursive: true });
    },
  };
}

export function startClickHouse(name: string): Promise<Server & { url: string; daemon?: Daemon }> {
  const url = process.env.SIGNALS_TEST_CLICKHOUSE_URL;
  return url ? startRelay(url, 8123) : startOwnClickHouse(name);
}
