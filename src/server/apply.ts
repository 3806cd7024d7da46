import { channelsOf } from "../alerts/routing.js";
import { compileSignal } from "../detectors/compile.js";
import type { Pipeline } from "../ingest/pipeline.js";
import { judgeWarnings } from "../measures/alignment.js";
import type { Applied } from "../schemas/api/signals.js";
import { InputError } from "../schemas/errors.js";
import type { SignalDefinition } from "../schemas/signal.js";
import { hasEvaluatedSessions } from "../signal-store/sessions.js";
import { applySignal, planApply } from "../signal-store/signals/apply.js";
import { findSignal } from "../signal-store/signals/signals.js";

function checkChannels({ config }: Pipeline, { id, alert }: SignalDefinition): void {
  const unknown = alert.notify?.find((name) => !Object.hasOwn(config.channels, name));
  if (unknown === undefined) return;
  const known = Object.keys(config.channels).join(", ") || "none";
  throw new InputError(`${id}: alert.notify: the server's signals.yaml has no channel "${unknown}". It has: ${known}.`);
}

async function warningsFor(pipeline: Pipeline, definition: SignalDefinition, change: string): Promise<string[]> {
  const { config, store } = pipeline;
  const { id, owner, alert } = definition;
  const warnings: string[] = [];
  if (Object.keys(config.channels).length && !alert.notify && !channelsOf(config, owner, undefined).length) {
    warnings.push("Its pages go nowhere. Set alert.notify, or list its owner under owners in signals.yaml.");
  }
  if ((change === "created" || change === "new version") && (await hasEvaluatedSessions(store.db))) {
    warnings.push(`It has not seen the stored sessions. Run \`signals backfill ${id}\` for its history and baseline.`);
  }
  const isSameVersion = change === "unchanged" || change === "updated";
  const signal = isSameVersion ? await findSignal(store.db, id) : undefined;
  return [...warnings, ...(await judgeWarnings(pipeline, definition, signal))];
}

/** Checks a definition against this server, and stores it. */
export async function applyDefinition(
  pipeline: Pipeline,
  definition: SignalDefinition,
  { actor, dryRun = false }: { actor: string; dryRun?: boolean },
): Promise<Applied> {
  const { store } = pipeline;
  await compileSignal(definition);
  checkChannels(pipeline, definition);
  const plan = dryRun
    ? planApply(await findSignal(store.db, definition.id), definition)
    : await store.transaction((tx) => applySignal(tx, definition, { actor, nowMs: pipeline.now() }));
  return { id: definition.id, ...plan, warnings: await warningsFor(pipeline, definition, plan.change) };
}
