/** Reading signals, and what people do to them. */
import { compareSignal } from "../../measures/compare/compare.js";
import { describeSignal } from "../../measures/detail.js";
import { pageOfOccurrences } from "../../measures/occurrences.js";
import { placeFix } from "../../measures/releases/resolution.js";
import { summariseSignals } from "../../measures/summary.js";
import type { ParsedInput } from "../../schemas/api/index.js";
import { windowInput } from "../../schemas/api/measures.js";
import type { SignalDetail, SignalSummary } from "../../schemas/api/signals.js";
import { PRIORITIES, type SignalState } from "../../schemas/signal.js";
import { durationMs, momentMs } from "../../schemas/time.js";
import type { Act } from "../../signal-store/signals/history.js";
import {
  assignSignal,
  ignoreSignal,
  muteSignal,
  reopenSignal,
  resolveSignal,
} from "../../signal-store/signals/lifecycle.js";
import { getSignal, listSignals, type StoredSignal, stateOf } from "../../signal-store/signals/signals.js";
import { type Matter, refuseIfStale } from "../../signal-store/signals/stale-action.js";
import type { Db } from "../../signal-store/store.js";
import { applyDefinition } from "../apply.js";
import type { Context } from "../context.js";
import type { Call, Feature } from "../feature.js";
import { windowOf } from "../window.js";

const STATE_RANK: Record<SignalState, number> = {
  escalating: 0,
  regressed: 1,
  new: 2,
  ongoing: 2,
  resolved: 3,
  ignored: 4,
};

function byUrgency(a: SignalSummary, b: SignalSummary): number {
  return (
    STATE_RANK[a.state] - STATE_RANK[b.state] ||
    PRIORITIES.indexOf(b.priority) - PRIORITIES.indexOf(a.priority) ||
    b.sessions.matched - a.sessions.matched
  );
}

export function signals(context: Context): Feature {
  const { store, warehouse, now } = context;

  /** Makes the handler of a change to one signal, which answers with the signal as it then is. */
  function action<Input extends { id: string; historySeen?: number | undefined }>(
    matter: Matter,
    change: (tx: Db, signal: StoredSignal, input: Input & Act) => Promise<void>,
  ) {
    return async (input: Input, { actor }: Call): Promise<SignalDetail> => {
      await store.transaction(async (tx) => {
        const signal = await getSignal(tx, input.id);
        await refuseIfStale(tx, signal.id, matter, input.historySeen);
        await change(tx, signal, { ...input, actor, nowMs: now() });
      });
      const window = windowOf({ since: windowInput.since.parse(undefined) }, now());
      return describeSignal(context, await getSignal(store.db, input.id), { window, by: "release" });
    };
  }

  return {
    handlers: {
      async listSignals({ users, state, owner, tag, ...span }) {
        const chosen = (await listSignals(store.db)).filter(
          (signal) =>
            (!state || stateOf(signal, now()) === state) &&
            (owner === undefined || signal.owner === owner) &&
            (!tag || signal.definition.tags.includes(tag)),
        );
        const summaries = await summariseSignals(context, chosen, windowOf(span, now()), { withUsers: users });
        return { signals: summaries.sort(byUrgency), usersCounted: users };
      },
      getSignal: async ({ id, by, ...span }) =>
        describeSignal(context, await getSignal(store.db, id), { window: windowOf(span, now()), by }),
      applySignal: ({ dryRun, source, basedOn, force, backfill, ...definition }, { actor }) =>
        applyDefinition(context, definition, { actor, dryRun, source, basedOn, force, backfill }),
      async listOccurrences({ id, limit, cursor, ...span }) {
        return pageOfOccurrences(warehouse, await getSignal(store.db, id), {
          window: windowOf(span, now()),
          limit,
          cursor,
        });
      },
      async compareSignal({ id, before, after, at, ...span }) {
        const options = { window: windowOf(span, now()), before, after, atMs: at ? momentMs(at, now()) : undefined };
        return compareSignal(context, await getSignal(store.db, id), options);
      },
      async resolveSignal(input, call) {
        const { service, notes } = await placeFix(context, await getSignal(store.db, input.id), input);
        const resolved = await action<ParsedInput<"resolveSignal">>("state", resolveSignal)(
          { ...input, service },
          call,
        );
        return { ...resolved, warnings: [...notes, ...resolved.warnings] };
      },
      ignoreSignal: action("state", ignoreSignal),
      reopenSignal: action("state", reopenSignal),
      assignSignal: action("owner", (tx, signal, input) => assignSignal(tx, signal, input)),
      muteSignal: action("mute", (tx, signal, input) =>
        muteSignal(tx, signal, { ...input, forMs: durationMs(input.for) }),
      ),
    },
  };
}
