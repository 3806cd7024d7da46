import { existsSync } from "node:fs";
import { loadConfig } from "../runtime/settings.js";
import { ROLES } from "../schemas/config/cluster.js";
import type { Check } from "../server/doctor/check.js";
import { examine } from "../server/doctor/doctor.js";
import { DEFAULT_SIGNALS_FOLDER, loadSignalFiles } from "../signal-files/read.js";
import { counted } from "../text/figures.js";
import { print, printReply, printTable, type Style, whileShowing } from "./output.js";
import { rolesOf, type ServeFlags } from "./serve.js";

export type DoctorFlags = Pick<ServeFlags, "host" | "data" | "config" | "signals" | "role"> & { json?: boolean };

const STYLES: Record<Check["status"], Style> = { ok: "green", warning: "yellow", failed: "red" };

function show({ checks }: { checks: Check[] }): void {
  printTable(checks.map(({ status, name, text }) => [{ text: status, style: STYLES[status] }, name, text]));
  const failures = checks.filter(({ status }) => status === "failed").length;
  print(failures ? `\n${counted(failures, "check")} failed.` : "\nReady for traffic.");
}

export async function doctor(flags: DoctorFlags): Promise<void> {
  const folder = flags.signals ?? (existsSync(DEFAULT_SIGNALS_FOLDER) ? DEFAULT_SIGNALS_FOLDER : undefined);
  const examining = examine({
    config: loadConfig({ file: flags.config }),
    roles: new Set(rolesOf(flags.role) ?? ROLES),
    host: flags.host,
    dataDir: flags.data,
    loadSignals: async () => (folder ? await loadSignalFiles([folder]) : []).map(({ definition }) => definition),
  });
  const checks = await whileShowing("Checking", examining);
  const isReady = checks.every(({ status }) => status !== "failed");
  printReply(flags, { ok: isReady, checks }, show);
  if (!isReady) process.exitCode = 1;
}
