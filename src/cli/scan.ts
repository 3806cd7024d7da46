/** `signals scan`: a server in a temporary folder, which reads none of the user's settings and so pages nobody. */
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Client, createClient } from "../client/client.js";
import { Config } from "../schemas/config/index.js";
import { InputError } from "../schemas/errors.js";
import type { SignalDefinition } from "../schemas/signal.js";
import { type RunningServer, startServer } from "../server/server.js";
import { loadBuiltIns } from "../signal-files/built-ins.js";
import { loadSignalFiles } from "../signal-files/read.js";
import { type ImportFlags, prepareImport, printImported } from "./import.js";
import { print, printReply, whileShowing } from "./output.js";
import { createLog } from "./serve.js";
import { stopSignal } from "./stopping.js";
import { type Findings, printFindings } from "./views/scan.js";

export interface ScanFlags extends ImportFlags {
  signals?: string[];
  open?: boolean;
  port?: number;
  json?: boolean;
}

const EXAMPLES = 3;
const ALL_TIME = "1970-01-01";

/** The user's own replace built-in ones of the same id. A judge would need a key. */
async function signalsToRun(paths: string[]): Promise<SignalDefinition[]> {
  const builtIn = (await loadBuiltIns()).filter(({ definition }) => definition.detector?.rule);
  const files = [...builtIn, ...(await loadSignalFiles(paths))];
  const byId = new Map(files.map(({ definition }) => [definition.id, definition]));
  return [...byId.values()].filter(({ detector }) => !detector?.judge);
}

async function readFindings(api: Client): Promise<Findings> {
  await api.flush();
  const since = ALL_TIME;
  const { sessions } = await api.getStatus({ since });
  const { signals } = await api.listSignals({ since });
  const withExamples = signals.map(async ({ id, name, sessions, rate, users }) => {
    const { occurrences } = sessions.matched
      ? await api.listOccurrences({ id, since, limit: 50 })
      : { occurrences: [] };
    const bySession = new Map(occurrences.map(({ sessionId, summary }) => [sessionId, { sessionId, summary }]));
    return { id, name, sessions, rate, users, examples: [...bySession.values()].slice(0, EXAMPLES) };
  });
  // With no settings there is no embedding model, and none is downloaded.
  const { groups, limited } = await api.discover({ since, all: true, meaning: false, limit: 20_000 });
  return {
    sessions: sessions.total,
    withoutContent: sessions.missing.find(({ field }) => field === "content")?.sessions ?? 0,
    signals: (await Promise.all(withExamples)).sort((a, b) => b.sessions.matched - a.sessions.matched),
    firstSeenAt: signals.flatMap(({ firstSeenAt }) => firstSeenAt ?? []).sort()[0] ?? null,
    groups,
    limited,
  };
}

export async function scan(paths: string[], flags: ScanFlags): Promise<void> {
  const importInto = prepareImport(paths, flags);
  const signals = await signalsToRun(flags.signals ?? []);
  const stopped = once(stopSignal(), "abort").then(() => undefined);
  const dataDir = mkdtempSync(join(tmpdir(), "signals-scan-"));
  const config = Config.parse({ retention: { verdicts: "36500d" } });
  const options = { config, dataDir, log: createLog("error"), port: 0, grpcPort: null };
  let server: RunningServer | undefined;
  try {
    // With no jobs, nothing is evaluated until every file is in.
    server = await startServer({ ...options, signals, jobs: false, collectorThread: true });
    const { url } = server;
    const work = async () => {
      const imported = await importInto({ url });
      return { imported, ...(await whileShowing("Running the rules", readFindings(createClient({ url })))) };
    };
    const found = await Promise.race([work(), stopped]);
    if (!found) throw new InputError("The scan was stopped.");
    printReply(flags, found, () => {
      printImported(found.imported);
      if (found.sessions) printFindings(found, Boolean(flags.open));
    });
    if (!found.sessions)
      throw new InputError("The files hold no conversation: no model call, tool call or agent's span.");
    if (!flags.open) return;
    await server.close();
    server = await startServer({ ...options, port: flags.port ?? 0 });
    const since = (found.imported.earliest ?? found.firstSeenAt)?.slice(0, 10) ?? "30d";
    const address = { text: `${server.url}/?since=${since}`, style: "bold" } as const;
    if (flags.json) process.stderr.write(`${address.text}\n`);
    else print("\nRead the conversations at ", address, " until Ctrl-C, which deletes the copy.");
    await stopped;
  } finally {
    await server?.close();
    rmSync(dataDir, { recursive: true, force: true });
  }
}
