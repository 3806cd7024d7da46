import type { Pipeline } from "../../ingest/pipeline.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { readPauses, readSpend } from "../../signal-store/judges/limits.js";
import { readJudgeBacklog } from "../../signal-store/judges/queue.js";
import { activeSignals } from "../../signal-store/signals/signals.js";
import { isPriced, noPriceProblem } from "./price.js";
import { NO_JUDGE_SETTINGS } from "./question.js";

export interface JudgeStatus {
  signalId: string;
  model: string;
  queued: number;
  oldestQueuedMs: number | null;
  /** Answers and their cost since 00:00 UTC. The cost is null if the model's price is unknown. */
  callsToday: number;
  costTodayUsd: number | null;
  dailyBudgetUsd: number | null;
  /** Why queued sessions are not being judged. */
  problem: string | null;
}

/** What would stop this definition's judge on this server, whatever its endpoint does. */
export function setupProblem({ config }: Pipeline, { detector }: SignalDefinition): string | null {
  if (!detector?.judge) return null;
  if (!config.judge) return NO_JUDGE_SETTINGS;
  const { model, dailyBudgetUsd } = detector.judge;
  return dailyBudgetUsd === undefined || isPriced(model, config.judge) ? null : noPriceProblem(model);
}

/** One entry for each active signal whose detector is a judge. */
export async function readJudgeStatus(pipeline: Pipeline): Promise<JudgeStatus[]> {
  const { store, config } = pipeline;
  const signals = await activeSignals(store.db);
  const backlog = await readJudgeBacklog(store.db);
  const spend = await readSpend(store.db, pipeline.now());
  const pauses = await readPauses(store.db);
  return signals.flatMap(({ id, definition }) => {
    if (!definition.detector?.judge) return [];
    const { model, dailyBudgetUsd = null } = definition.detector.judge;
    const { queued = 0, oldestQueuedMs = null } = backlog.get(id) ?? {};
    const { calls = 0, costUsd = 0 } = spend.get(id) ?? {};
    // Reserving and refunding leaves rounding noise.
    const costTodayUsd = config.judge && isPriced(model, config.judge) ? Math.abs(Number(costUsd.toFixed(9))) : null;
    const problem = setupProblem(pipeline, definition) ?? (queued ? (pauses.get(id)?.problem ?? null) : null);
    return [{ signalId: id, model, queued, oldestQueuedMs, callsToday: calls, costTodayUsd, dailyBudgetUsd, problem }];
  });
}
