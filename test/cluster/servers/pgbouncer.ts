import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createDaemon, freePort, scratchFolder } from "./daemon.js";
import { NOBODY, queryPostgres } from "./postgres.js";

/** PgBouncer in transaction mode, with fewer connections than its clients have, in front of one database. */
export async function startPgBouncer(databaseUrl: string, { user, password }: { user: string; password: string }) {
  const folder = scratchFolder("pgbouncer");
  const { hostname, port: serverPort, pathname } = new URL(databaseUrl);
  const port = await freePort();
  const lines = [
    "[databases]",
    `* = host=${hostname} port=${serverPort}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = scram-sha-256",
    "auth_file = users.txt",
    "pool_mode = transaction",
    "default_pool_size = 3",
  ];
  writeFileSync(join(folder, "pgbouncer.ini"), `${lines.join("\n")}\n`);
  writeFileSync(join(folder, "users.txt"), `"${user}" "${password}"\n`);
  chmodSync(folder, 0o755);
  const url = `postgres://${user}:${password}@127.0.0.1:${port}${pathname}`;
  const daemon = createDaemon("pgbouncer", {
    ...(process.getuid?.() === 0 && { uid: NOBODY, gid: NOBODY }),
    cwd: folder,
    command: ["pgbouncer", "pgbouncer.ini"],
    isReady: () => queryPostgres(url, "SELECT 1"),
  });
  await daemon.start();
  return { url, close: () => daemon.stop().then(() => rmSync(folder, { recursive: true })) };
}
