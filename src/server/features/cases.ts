import { sessionsBehind } from "../../alerts/clues.js";
import { promoteCases } from "../../regression/promote/promote.js";
import type { Dataset } from "../../schemas/api/cases.js";
import { datasetVersion } from "../../schemas/case-id.js";
import { InputError } from "../../schemas/errors.js";
import { DAY_MS } from "../../schemas/time.js";
import { readCaseRows } from "../../signal-store/cases/cases.js";
import { SYSTEM } from "../../signal-store/signals/history.js";
import { findSignal, getSignal } from "../../signal-store/signals/signals.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { storedSessionId } from "../session-id.js";
import { windowOf } from "../window.js";

export function cases(context: Context): Feature {
  const { store } = context;

  async function datasetOf(signal: string): Promise<Dataset> {
    const rows = await readCaseRows(store.db, signal);
    const all = rows.flatMap(({ body, withdrawnBy }) => (withdrawnBy === null ? [body] : []));
    const sessionKeys = Object.fromEntries(
      rows.flatMap((row) => (row.sessionKey ? [[row.body.id, row.sessionKey]] : [])),
    );
    const withdrawn = rows.flatMap(({ body: { id, name, source }, withdrawnBy }) => {
      const label = source?.kind === "boundary" ? "a match" : "no match";
      return withdrawnBy === null ? [] : [{ id, name, reason: `${withdrawnBy} labelled its session as ${label}` }];
    });
    return { signal, version: datasetVersion(all), cases: all, sessionKeys, withdrawn };
  }

  return {
    handlers: {
      listCases: async ({ id }) => datasetOf((await getSignal(store.db, id)).id),
      async promoteCases({ id, limit, session, examples, labelled, ...when }, call) {
        // The reply holds conversations.
        call.require("read");
        if ([session, examples, labelled].filter(Boolean).length > 1) {
          throw new InputError("Give only one of session, examples and labelled.");
        }
        const nowMs = context.now();
        const sessions =
          session === undefined
            ? undefined
            : await Promise.all([session].flat().map((one) => storedSessionId(context, one)));
        const options = {
          limit,
          sessions,
          examples,
          labelled,
          window: windowOf(when, nowMs),
          actor: call.actor,
          nowMs,
        };
        const promotion = await promoteCases(context, await getSignal(store.db, id), options);
        return { ...(await datasetOf(id)), ...promotion };
      },
    },

    async onEvent({ type, signalId, evidence, trouble, sessionKey, atMs }) {
      if (type !== "escalated" && type !== "regressed") return;
      const signal = await findSignal(store.db, signalId);
      if (!signal?.definition.alert.promote) return;
      const nowMs = context.now();
      // Only what caused the page. Its end is the event's time, so a second delivery draws the same sessions.
      const during = { fromMs: evidence?.fromMs ?? atMs - DAY_MS, toMs: atMs + 1 };
      const window = await sessionsBehind(context, signal, { window: during, trouble });
      const options = { limit: signal.definition.alert.promote, window, actor: SYSTEM, nowMs };
      try {
        const { skipped } = await promoteCases(context, signal, {
          ...options,
          sessions: sessionKey ? [sessionKey] : undefined,
        });
        if (skipped.length)
          context.log.info({ signalId, skipped: skipped.length }, "some matched sessions made no case");
      } catch (error) {
        // Trying again would not help, and would hold up the events behind this one.
        if (!(error instanceof InputError)) throw error;
        context.log.warn({ signalId, reason: error.message }, "no cases were promoted");
      }
    },
  };
}
