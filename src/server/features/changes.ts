/** Changing a detector safely: preview before, and backfill after. */

import { advanceBackfills } from "../../detectors/backfill.js";
import { estimateBackfill } from "../../detectors/judge/backfill-cost.js";
import { previewSignal } from "../../measures/preview.js";
import type { Backfill } from "../../schemas/api/changes.js";
import { InputError, NotFoundError } from "../../schemas/errors.js";
import { detectorKindOf } from "../../schemas/signal.js";
import { iso, SECOND_MS } from "../../schemas/time.js";
import { findSession } from "../../sessions/lookup.js";
import { parseSignalText } from "../../signal-files/read.js";
import { findBackfill, planBackfill, saveBackfill } from "../../signal-store/signals/backfills.js";
import { getSignal } from "../../signal-store/signals/signals.js";
import type { BackfillRow } from "../../signal-store/tables.js";
import { countFacts } from "../../warehouse/backfill.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { storedSessionId } from "../session-id.js";
import { windowOf } from "../window.js";

const PREVIEW_SESSIONS = 5000;
const JUDGE_PREVIEW_SESSIONS = 50;

function backfillReply({ signalId, detectorVersion, fromMs, total, done, finishedMs }: BackfillRow): Backfill {
  const state = finishedMs === null ? "running" : "done";
  return { id: signalId, detectorVersion, state, from: iso(fromMs), total, done, judge: null };
}

/** A session that has expired since it was named is left out. */
async function keysOf(context: Context, idsOrKeys: string[]): Promise<string[]> {
  const rows = idsOrKeys.map(async (one) => findSession(context, await storedSessionId(context, one)));
  return (await Promise.all(rows)).flatMap((row) => row?.key ?? []);
}

export function changes(context: Context): Feature {
  const { store, config, now } = context;
  return {
    jobs: [{ name: "backfill", role: "detector", everyMs: SECOND_MS / 2, run: () => advanceBackfills(context) }],
    handlers: {
      async previewSignal({ signal, yaml, limit, sessions, dryRun, ...selection }, call) {
        if ((signal === undefined) === (yaml === undefined))
          throw new InputError("Give exactly one of signal and yaml.");
        const definition = signal ?? (await parseSignalText(yaml ?? ""));
        const isJudge = detectorKindOf(definition) === "judge";
        if (isJudge && !dryRun) call.require("write");
        return previewSignal(context, {
          definition,
          chosenKeys: await keysOf(context, sessions),
          dryRun,
          signal: call.signal,
          window: windowOf(selection, now()),
          limit: limit ?? (isJudge ? JUDGE_PREVIEW_SESSIONS : PREVIEW_SESSIONS),
        });
      },
      async startBackfill({ id, since = config.retention.content, dryRun }) {
        const signal = await getSignal(store.db, id);
        if (signal.status === "ignored")
          throw new InputError(`"${id}" is ignored. Run \`signals reopen ${id}\` first.`);
        const { fromMs } = windowOf({ since }, now());
        const total = await countFacts(context.warehouse, fromMs);
        const withTotal = (row: BackfillRow): BackfillRow => ({ ...row, total: row.total || total });
        if (dryRun) {
          const plan = withTotal(await planBackfill(store.db, signal, fromMs));
          const judge = await estimateBackfill(context, signal, fromMs);
          return { ...backfillReply(plan), state: "planned", judge };
        }
        return store.transaction(async (tx) => {
          const row = withTotal(await planBackfill(tx, signal, fromMs));
          await saveBackfill(tx, row);
          return backfillReply(row);
        });
      },
      async getBackfill({ id }) {
        const signal = await getSignal(store.db, id);
        const row = await findBackfill(store.db, signal);
        if (row) return backfillReply(row);
        throw new NotFoundError(
          `Version ${signal.detectorVersion} of "${id}" has no backfill. Start one with \`signals backfill ${id}\`.`,
        );
      },
    },
  };
}
