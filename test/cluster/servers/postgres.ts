import { execFileSync } from "node:child_process";
import { chownSync, existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import pg from "pg";
import { makeCertificate } from "./certificates.js";
import { createDaemon, type Daemon, freePort, type Server, scratchFolder } from "./daemon.js";
import { startRelay } from "./relay.js";

const DEBIAN = "/usr/lib/postgresql";
/** PostgreSQL refuses to run as root. */
export const NOBODY = 65_534;
/** It has the characters that need care in an address. */
export const POSTGRES_PASSWORD = "p@ss/w%rd#1";

export function postgresProgram(name: string) {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];
  const folders = [...versions.reverse(), ...(process.env.PATH ?? "").split(delimiter)];
  const folder = folders.find((candidate) => existsSync(join(candidate, name)));
  if (!folder) throw new Error(`${name} was not found. Install PostgreSQL, or set SIGNALS_TEST_POSTGRES_URL.`);
  return join(folder, name);
}

export async function queryPostgres(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

export async function startOwnPostgres(name: string) {
  const folder = scratchFolder("postgres");
  const { certFile, keyFile } = makeCertificate(folder);
  const [data, passwordFile] = [join(folder, "data"), join(folder, "password")];
  writeFileSync(passwordFile, POSTGRES_PASSWORD);
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) for (const path of [folder, certFile, keyFile, passwordFile]) chownSync(path, NOBODY, NOBODY);
  const options = { ...user, cwd: folder };
  // Most servers sort text by a language's rules, unlike SQLite.
  const init = "-U signals -A scram-sha-256 -E UTF8 --locale=C --locale-provider=icu --icu-locale=en-US --no-sync";
  execFileSync(postgresProgram("initdb"), [...init.split(" "), "--pwfile", passwordFile, data], options);

  const port = await freePort();
  const url = `postgres://signals:${encodeURIComponent(POSTGRES_PASSWORD)}@127.0.0.1:${port}/postgres`;
  const settings = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "", ssl: "on" };
  const flags = Object.entries({ ...settings, ssl_cert_file: certFile, ssl_key_file: keyFile });
  const daemon = createDaemon(`${name}-postgres`, {
    ...options,
    command: [postgresProgram("postgres"), "-D", data, ...flags.map(([key, value]) => `--${key}=${value}`)],
    isReady: () => queryPostgres(url, "SELECT 1"),
  });
  await daemon.start();
  // Every server process quits at once with no checkpoint, so the next start is a crash recovery.
  const crash = () => daemon.stop("SIGQUIT");
  async function close() {
    await crash();
    rmSync(folder, { recursive: true });
  }
  return { url, caFile: certFile, daemon, crash, recover: daemon.start, close };
}

export function startPostgres(name: string): Promise<Server & { url: string; daemon?: Daemon }> {
  const url = process.env.SIGNALS_TEST_POSTGRES_URL;
  return url ? startRelay(url, 5432) : startOwnPostgres(name);
}

/** Gives the new database's address. */
export async function createDatabase(url: string, name: string) {
  await queryPostgres(url, `CREATE DATABASE ${name}`);
  return Object.assign(new URL(url), { pathname: `/${name}` }).href;
}
