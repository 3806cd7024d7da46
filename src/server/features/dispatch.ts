/** Briefs for coding agents, on request. The dispatch channel sends them on escalation and regression. */
import { RefusedError } from "../../alerts/channels/http.js";
import { composeBrief, needsFixing } from "../../alerts/dispatch/brief.js";
import { handOver, stopCommands } from "../../alerts/dispatch/hand-over.js";
import { route } from "../../alerts/notifying/route.js";
import type { Brief } from "../../schemas/api/dispatch.js";
import type { ParsedInput } from "../../schemas/api/index.js";
import type { DispatchTarget } from "../../schemas/config/channels.js";
import type { Config } from "../../schemas/config/index.js";
import { InputError, messageOf, UnavailableError } from "../../schemas/errors.js";
import { listPages } from "../../signal-store/pages/pages.js";
import { getSignal, type StoredSignal, stateOf } from "../../signal-store/signals/signals.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { windowOf } from "../window.js";

/** Enough to look past the pages of a signal that went blind a few times since it rose. */
const RECENT_PAGES = 20;

function chooseChannel(config: Config, signal: StoredSignal, wanted: string | undefined): [string, DispatchTarget] {
  const all = Object.entries(config.channels).flatMap(([name, { dispatch }]): [string, DispatchTarget][] =>
    dispatch ? [[name, dispatch]] : [],
  );
  if (!all.length) {
    const help = "Run an agent here with --command, print the brief with --dry-run, or add one to signals.yaml.";
    throw new InputError(`The server has no dispatch channel. ${help}`);
  }
  const names = wanted === undefined ? route(config, signal.owner, signal.definition.alert.notify) : [wanted];
  const named = all.filter(([name]) => names.includes(name));
  const [chosen, another] = named.length || wanted !== undefined ? named : all;
  if (chosen && !another) return chosen;
  const problem = chosen ? "Several dispatch channels could take it" : `There is no dispatch channel "${wanted}"`;
  throw new InputError(`${problem}. Name one with --to: ${all.map(([name]) => name).join(", ")}.`);
}

export function dispatch(context: Context): Feature {
  const { store, config, now } = context;
  const stopping = new AbortController();

  async function getBrief({ since, ...request }: ParsedInput<"getBrief">): Promise<Brief> {
    const nowMs = now();
    const isTroubled = needsFixing(stateOf(await getSignal(store.db, request.id), nowMs));
    const pages = isTroubled ? await listPages(store.db, { signalId: request.id, limit: RECENT_PAGES, nowMs }) : [];
    const page = pages.find(({ type }) => type === "escalated" || type === "regressed");
    return composeBrief(context, { ...request, window: windowOf({ since }, nowMs), cause: "requested", page });
  }

  return {
    handlers: {
      getBrief,
      async dispatchSignal({ channel: wanted, ...request }, { actor }) {
        const [channel, target] = chooseChannel(config, await getSignal(store.db, request.id), wanted);
        const brief = await getBrief({ ...request, replayCommand: request.replayCommand ?? target.replayCommand });
        try {
          const outcome = await handOver(target, brief, actor, { context, signal: stopping.signal });
          return { id: request.id, channel, briefId: brief.id, outcome };
        } catch (error) {
          const message = `Channel "${channel}": ${messageOf(error)}`;
          throw error instanceof RefusedError ? new InputError(message) : new UnavailableError(message);
        }
      },
    },
    stop() {
      stopping.abort();
      return stopCommands(store);
    },
  };
}
