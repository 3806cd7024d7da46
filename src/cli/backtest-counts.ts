/** `signals backtest --counts`: the alert on a file of counts, with no server. */
import { backtest } from "../alerts/backtest.js";
import { type CountsFile, parseCounts } from "../alerts/counts-file.js";
import { loadConfig } from "../runtime/settings.js";
import { readText } from "../runtime/text-file.js";
import { alertRoutes, type Backtest } from "../schemas/api/alerts.js";
import { InputError } from "../schemas/errors.js";
import { AlertPolicy } from "../schemas/signal.js";
import { iso, momentMs, TimeZone } from "../schemas/time.js";
import { printError, printReply } from "./output.js";
import { showBacktest } from "./views/alerts.js";

export interface CountsFlags {
  counts: string;
  timeZone?: string | undefined;
  json?: boolean | undefined;
}

/** A row's counts are known only at its end, so the alert cannot have fired on them sooner. */
function atRowEnd(at: string, { rowsMs, stepMs }: CountsFile): string {
  const atMs = Date.parse(at);
  return iso(Math.max(atMs, (rowsMs.findLast((startMs) => startMs < atMs) ?? 0) + stepMs));
}

export function backtestCounts({ counts: file, timeZone: zone, json }: CountsFlags, given: object): void {
  const checked = alertRoutes.backtestSignal.input.safeParse({ ...given, id: file });
  const [flagIssue] = checked.error?.issues ?? [];
  if (!checked.data) throw new InputError(`${flagIssue?.path.join(".")}: ${flagIssue?.message}`);
  const { id, since, until, ...changes } = checked.data;
  const named = TimeZone.safeParse(zone ?? loadConfig({ only: ["timeZone"] }).timeZone);
  if (!named.success) throw new InputError(`--time-zone: ${named.error.issues[0]?.message}`);
  const timeZone = named.data;
  const counts = parseCounts(readText(file), { file, timeZone });
  // An age counts back from the end of the file.
  const fromMs = "since" in given ? momentMs(since, counts.toMs) : (counts.rowsMs[0] ?? 0);
  const toMs = Math.min(counts.toMs, until ? momentMs(until, counts.toMs) : Infinity);
  if (fromMs >= toMs) throw new InputError(`${file} has no row in that window. It ends at ${iso(counts.toMs)}.`);
  const lines = [{ level: null, buckets: counts.buckets.filter(({ startMs }) => startMs < toMs) }];
  const result = backtest(lines, { window: { fromMs, toMs }, toMs, policy: AlertPolicy.parse(changes), timeZone });
  const incidents = result.incidents.map((one) => ({ ...one, openedAt: atRowEnd(one.openedAt, counts) }));
  const reply: Backtest = {
    ...{ id, detectorVersion: 1, sampling: 1, ...result },
    incidents: incidents.map((one) =>
      one.closedAt && one.closedAt < one.openedAt ? { ...one, closedAt: one.openedAt } : one,
    ),
  };
  if (!reply.evaluated) throw new InputError(`${file} has no evaluated session in that window.`);
  for (const warning of counts.warnings) printError(warning);
  printReply({ json: json === true }, reply, () => showBacktest(reply, `hours and days of ${timeZone}`));
}
