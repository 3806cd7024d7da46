import { rmSync } from "node:fs";
import { join } from "node:path";
import { makeCertificate } from "./certificates.js";
import { createDaemon, type Daemon, freePort, ROOT, type Server, scratchFolder } from "./daemon.js";
import { startRelay } from "./relay.js";

export const CLICKHOUSE_USER = { username: "signals", password: "a-test-password" };

export async function startOwnClickHouse(name: string) {
  const folder = scratchFolder("clickhouse");
  const certificate = makeCertificate(folder);
  const [port, tlsPort] = [await freePort(), await freePort()];
  const settings = { folder: join(folder, "data"), port, tlsPort, ...certificate, ...CLICKHOUSE_USER };
  const front = join(ROOT, "test/cluster/servers/clickhouse-front.ts");
  const daemon = createDaemon(`${name}-clickhouse`, {
    cwd: ROOT,
    command: [process.execPath, "--import", "tsx", front, JSON.stringify(settings)],
    isReady: async () => (await fetch(`http://127.0.0.1:${port}/ping`)).ok,
  });
  await daemon.start();
  return {
    url: `http://${CLICKHOUSE_USER.username}:${CLICKHOUSE_USER.password}@127.0.0.1:${port}`,
    secured: { url: `https://127.0.0.1:${tlsPort}`, caFile: certificate.certFile },
    daemon,
    crash: () => daemon.stop(),
    recover: daemon.start,
    async close() {
      await daemon.stop();
      rmSync(folder, { recursive: true });
    },
  };
}

export function startClickHouse(name: string): Promise<Server & { url: string; daemon?: Daemon }> {
  const url = process.env.SIGNALS_TEST_CLICKHOUSE_URL;
  return url ? startRelay(url, 8123) : startOwnClickHouse(name);
}
