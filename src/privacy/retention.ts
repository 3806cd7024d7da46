import type { Pipeline } from "../ingest/pipeline.js";
import { DAY_MS, durationMs, floorTo } from "../schemas/time.js";
import { groupBy } from "../sessions/tree.js";
import { deleteRowsOf, expireLogs, keysIn, rememberOwners } from "../signal-store/erasure/expiry.js";
import { EXPIRING_TABLES, LASTING_TABLES } from "../signal-store/erasure/session-data.js";
import { deleteVerdictsBefore, dropContentBefore, hasContentBefore } from "../warehouse/erasure.js";
import { type Member, readMembers } from "../warehouse/members.js";

const SESSIONS_PER_STEP = 1000;

/** Only the few sessions that have a score, a label or judge work have rows in the store. The index says which end now. */
async function expireInStore({ store, warehouse }: Pipeline, contentMs: number, stop?: AbortSignal): Promise<void> {
  const isOld = ({ positions }: Member): boolean => positions.some((position) => position < contentMs * 1000);
  for (const table of [...LASTING_TABLES, ...EXPIRING_TABLES]) {
    for (let afterKey: string | undefined = ""; afterKey !== undefined && !stop?.aborted; ) {
      const keys: string[] = await keysIn(store.db, table, afterKey, SESSIONS_PER_STEP);
      afterKey = keys.at(-1);
      const members = (await readMembers(warehouse, keys)).filter(({ gone }) => !gone);
      const ongoing = groupBy(
        members.filter((member) => !isOld(member)),
        (member) => member.session,
      );
      if (LASTING_TABLES.some((name) => name === table)) await rememberOwners(store.db, members.filter(isOld));
      else
        await deleteRowsOf(
          store.db,
          table,
          keys.filter((key) => !ongoing.has(key)),
        );
    }
  }
}

/** Drops each UTC day once all of it is past its retention. That needs no rewriting, and frees the space at once. */
export async function applyRetention(pipeline: Pipeline, stop?: AbortSignal): Promise<void> {
  const { config, store, warehouse, now } = pipeline;
  const keptFromMs = (retention: string): number => Math.max(0, floorTo(now() - durationMs(retention), DAY_MS));
  const [contentMs, verdictsMs] = [keptFromMs(config.retention.content), keptFromMs(config.retention.verdicts)];

  if (await hasContentBefore(warehouse, contentMs)) await expireInStore(pipeline, contentMs, stop);
  if (stop?.aborted) return;
  await dropContentBefore(warehouse, contentMs);
  await deleteVerdictsBefore(warehouse, verdictsMs);
  await store.transaction((tx) => expireLogs(tx, { contentMs, verdictsMs }));
}
