/** `signals doctor`: checks a configuration before it takes traffic. */
import { accessSync, constants, existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pino } from "pino";
import { freeBytes } from "../../runtime/disk.js";
import type { Role } from "../../schemas/config/cluster.js";
import type { Config } from "../../schemas/config/index.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { counted } from "../../text/figures.js";
import { createAccess } from "../access.js";
import { channelProblem } from "../apply.js";
import { requireClusterSettings } from "../cluster.js";
import { createConcealer } from "../secrets.js";
import { isCluster } from "../server.js";
import { type Check, check, failed, judgeSpace, ok, warning } from "./check.js";
import { checkClickHouse, checkPostgres } from "./databases.js";
import { checkKafka } from "./kafka.js";
import { checkChannel, checkJudges } from "./outside.js";

export interface Examination {
  config: Config;
  roles: ReadonlySet<Role>;
  host: string;
  dataDir: string;
  /** Rejects for a file with a mistake. */
  loadSignals(): Promise<SignalDefinition[]>;
}

async function checkEmbedded(dataDir: string): Promise<Check[]> {
  let folder = resolve(dataDir);
  while (!existsSync(folder)) folder = dirname(folder);
  const load = async () => {
    await Promise.all([import("chdb/connection"), import("../../signal-store/engines/sqlite.js")]);
    return ok("ClickHouse and SQLite load.");
  };
  const write = () => {
    accessSync(folder, constants.W_OK);
    return judgeSpace(freeBytes(folder));
  };
  return [
    await check("Engines", load, "Install without --omit=optional, on Linux with glibc or on macOS."),
    await check("Disk", write, "Name another folder with --data."),
  ];
}

async function checkCluster({ config, roles }: Examination): Promise<Check[]> {
  const { kafka, clickhouse, postgres } = config;
  const isCollectorOnly = roles.size === 1 && roles.has("collector");
  const found = await Promise.all([
    kafka ? checkKafka({ settings: kafka, log: pino({ level: "silent" }) }, isCollectorOnly) : [],
    clickhouse && !isCollectorOnly ? checkClickHouse(clickhouse) : [],
    postgres && !isCollectorOnly ? checkPostgres(postgres) : [],
  ]);
  return found.flat();
}

export async function examine(examination: Examination): Promise<Check[]> {
  const { config, roles, host } = examination;
  let signals: SignalDefinition[] = [];
  const own = [
    await check("Settings", () => {
      createAccess({ config, host });
      if (!isCluster(config)) return ok("Embedded mode.");
      requireClusterSettings(config, roles);
      const lacksUrl = !config.publicUrl && roles.has("alerts");
      return lacksUrl
        ? warning("Links in pages will not work. Set publicUrl to the api role's address.")
        : ok(`A cluster, as ${[...roles].join(", ")}.`);
    }),
    await check("Signals", async () => {
      signals = await examination.loadSignals();
      const lost = signals.find((signal) => channelProblem(config, signal));
      return lost
        ? failed(`${lost.id}: alert.notify: ${channelProblem(config, lost)}`)
        : ok(`${counted(signals.length, "file")} read.`);
    }),
  ];
  const channels = roles.has("alerts") ? Object.entries(config.channels) : [];
  const others = await Promise.all([
    isCluster(config) ? checkCluster(examination) : checkEmbedded(examination.dataDir),
    Promise.all(channels.map(([name, channel]) => checkChannel(name, channel))),
    roles.has("detector") || roles.has("api") ? checkJudges(config.judge, signals) : [],
  ]);
  const conceal = createConcealer(config);
  return [...own, ...others.flat()].map((one) => ({ ...one, text: conceal(one.text) }));
}
