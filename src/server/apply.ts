/** The one way in which a definition is saved: from a file, from the screen, or through the API. */

import { route } from "../alerts/notifying/route.js";
import { checkDefinition } from "../detectors/threads/run.js";
import type { Pipeline } from "../ingest/pipeline.js";
import { judgeWarnings } from "../measures/alignment.js";
import type { Applied } from "../schemas/api/signals.js";
import type { Config } from "../schemas/config/index.js";
import { InputError } from "../schemas/errors.js";
import { detectorKindOf, type SignalDefinition } from "../schemas/signal.js";
import { momentMs } from "../schemas/time.js";
import { applySignal, planApply } from "../signal-store/signals/apply.js";
import { planBackfill, saveBackfill } from "../signal-store/signals/backfills.js";
import { findFormerId, reuseId } from "../signal-store/signals/former-ids.js";
import { findSignal, getSignal } from "../signal-store/signals/signals.js";
import { readWriter, recordWrite } from "../signal-store/signals/writers.js";
import type { Db } from "../signal-store/store.js";
import { hasFacts } from "../warehouse/backfill.js";
import { isConverted } from "../warehouse/conversion.js";
import { byWhom, type Claim, conflictOf } from "./conflicts.js";

/** What is wrong with `alert.notify` on this server. */
export function channelProblem({ channels }: Config, { alert }: SignalDefinition): string | undefined {
  const unknown = alert.notify?.find((name) => !Object.hasOwn(channels, name));
  if (unknown === undefined) return undefined;
  return `the server's signals.yaml has no channel "${unknown}". It has: ${Object.keys(channels).join(", ") || "none"}.`;
}

export interface ApplyOptions extends Partial<Claim> {
  actor: string;
  dryRun?: boolean;
  /** Save in spite of a conflict. */
  force?: boolean;
  /** Run a new detector version on the stored sessions, unless it is a judge. */
  backfill?: boolean;
  /** The file's text as it was typed. */
  text?: string;
}

/** Plans, and unless this is a dry run saves, within one transaction so that no other write comes between. */
async function write(db: Db, definition: SignalDefinition, options: ApplyOptions, nowMs: number): Promise<Applied> {
  const { id } = definition;
  const { actor, source = "api", text } = options;
  const stored = await findSignal(db, id);
  const conflict = options.force ? undefined : await conflictOf(db, stored, definition, { ...options, source });
  if (conflict)
    return { id, change: "conflict", detectorVersion: stored?.detectorVersion ?? 0, conflict, warnings: [] };
  const former = stored ? undefined : await findFormerId(db, id);
  const warnings = former?.signalId === null ? [`A signal with this id was deleted ${byWhom(former)}.`] : [];
  // A file that was pruned and has come back would otherwise seem to be running.
  if (stored?.status === "ignored")
    warnings.push(`It is ignored, and evaluates nothing until \`signals reopen ${id}\`.`);
  const plan = planApply(stored, definition);
  if (!options.dryRun) {
    const last = stored && (await readWriter(db, stored));
    await applySignal(db, definition, { actor, nowMs });
    await reuseId(db, id);
    if (plan.change !== "unchanged") await recordWrite(db, id, { source, actor, nowMs, text });
    // The file has caught up with the edit, and leads again.
    else if (source === "file" && last?.source !== "file") await recordWrite(db, id, { source, actor, nowMs });
    // Only comments changed, which a file cannot be in conflict with.
    else if (last && text !== undefined) await recordWrite(db, id, { ...last, nowMs: last.atMs, text });
  }
  return { id, ...plan, warnings };
}

/** Verdicts that are still being converted count too. */
const hasEvaluatedSessions = async ({ warehouse }: Pipeline): Promise<boolean> =>
  !(await isConverted(warehouse)) || hasFacts(warehouse);

/** Says what became of the stored sessions that a new detector version has not seen. */
async function catchUp(
  pipeline: Pipeline,
  definition: SignalDefinition,
  { backfill, dryRun }: ApplyOptions,
): Promise<Applied["backfill"]> {
  const { store, config } = pipeline;
  const { id } = definition;
  const isIgnored = (await findSignal(store.db, id))?.status === "ignored";
  if (isIgnored || !(await hasEvaluatedSessions(pipeline))) return undefined;
  if (!backfill || detectorKindOf(definition) === "judge") return "offered";
  if (dryRun) return "started";
  const fromMs = momentMs(config.retention.content, pipeline.now());
  await store.transaction(async (tx) => saveBackfill(tx, await planBackfill(tx, await getSignal(tx, id), fromMs)));
  return "started";
}

/** Checks a definition against this server, and stores it. */
export async function applyDefinition(
  pipeline: Pipeline,
  definition: SignalDefinition,
  options: ApplyOptions,
): Promise<Applied> {
  const { store, config, now } = pipeline;
  const { id, owner, alert } = definition;
  await checkDefinition(definition);
  const problem = channelProblem(config, definition);
  if (problem) throw new InputError(`${id}: alert.notify: ${problem}`);
  const applied = options.dryRun
    ? await write(store.db, definition, options, now())
    : await store.transaction((tx) => write(tx, definition, options, now()));
  const { change, warnings } = applied;
  if (change === "conflict") return applied;
  if (Object.keys(config.channels).length && !alert.notify && !route(config, owner, undefined).length) {
    warnings.push("Its pages go nowhere. Set alert.notify, or list its owner under owners in signals.yaml.");
  }
  const isNewVersion = change === "created" || change === "new version";
  const backfill = isNewVersion ? await catchUp(pipeline, definition, options) : undefined;
  if (backfill === "offered") {
    warnings.push(`It has not seen the stored sessions. Run \`signals backfill ${id}\` for its history and baseline.`);
  }
  warnings.push(
    ...(await judgeWarnings(pipeline, definition, isNewVersion ? undefined : await findSignal(store.db, id))),
  );
  return { ...applied, ...(backfill && { backfill }) };
}

/** A start never undoes an edit, a rename or a delete. */
export async function applyAtStart(
  pipeline: Pipeline,
  signals: (SignalDefinition & Pick<Claim, "basedOn">)[],
): Promise<void> {
  const { log } = pipeline;
  for (const { basedOn, ...definition } of signals) {
    const options = { actor: "signals serve", source: "file", basedOn, isAtStart: true, backfill: true } as const;
    const { id, change, conflict, warnings } = await applyDefinition(pipeline, definition, options);
    if (conflict) log.warn({ signal: id }, `Its file was not applied. ${conflict.reason} \`signals apply\` says more.`);
    else if (change !== "unchanged") log.info({ signal: id, change }, "applied a signal");
    for (const warning of warnings) log.warn({ signal: id }, warning);
  }
}
