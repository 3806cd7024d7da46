/** The one list of features, and what ties them together: the outbox and the flush. */

import { setTimeout as sleep } from "node:timers/promises";
import { SECOND_MS } from "../schemas/time.js";
import { type EventHandler, relayEvents } from "../signal-store/outbox/outbox.js";
import { currentIdOf } from "../signal-store/signals/former-ids.js";
import type { Store } from "../signal-store/store.js";
import type { Context, EdgeContext } from "./context.js";
import type { Feature } from "./feature.js";
import { alerts } from "./features/alerts.js";
import { calibration } from "./features/calibration.js";
import { cases } from "./features/cases.js";
import { changes } from "./features/changes.js";
import { digest } from "./features/digest.js";
import { discovery } from "./features/discovery.js";
import { dispatch } from "./features/dispatch.js";
import { drafts } from "./features/drafts.js";
import { editing } from "./features/editing.js";
import { erasure } from "./features/erasure.js";
import { ingest } from "./features/ingest.js";
import { judges } from "./features/judges.js";
import { metrics } from "./features/metrics.js";
import { openapi } from "./features/openapi.js";
import { owner } from "./features/owner.js";
import { releases } from "./features/releases.js";
import { rollups } from "./features/rollups.js";
import { search } from "./features/search.js";
import { sessions } from "./features/sessions.js";
import { signals } from "./features/signals.js";
import { status } from "./features/status.js";
import { stream } from "./features/stream.js";
import { web } from "./features/web.js";

const EDGE_FEATURES: ((context: EdgeContext) => Feature)[] = [ingest, metrics];

/** In the order of a flush. A key names the feature's place in the outbox, so it must not change. */
const FEATURES: Record<string, (context: Context) => Feature> = {
  stream,
  owner,
  sessions,
  judges,
  alerts,
  signals,
  search,
  releases,
  changes,
  editing,
  calibration,
  cases,
  digest,
  discovery,
  drafts,
  dispatch,
  status,
  erasure,
  rollups,
  openapi,
  web,
};

const RELAY_EVERY_MS = SECOND_MS / 2;

/** A signal can be renamed or deleted while its events wait. */
function underCurrentId(store: Store, handle: EventHandler): EventHandler {
  return async (event, eventId) => {
    const signalId = await currentIdOf(store.db, event.signalId);
    if (signalId !== null) await handle({ ...event, signalId }, eventId);
  };
}

function relaysAndFlush({ store }: Context, features: Map<string, Feature>): Feature {
  const relays = [...features].flatMap(([name, { onEvent }]) =>
    onEvent ? [{ name: `${name} events`, run: () => relayEvents(store, name, underCurrentId(store, onEvent)) }] : [],
  );
  return {
    jobs: relays.map(({ name, run }) => ({
      name,
      role: "alerts",
      everyMs: RELAY_EVERY_MS,
      run: async () => void (await run()),
    })),
    handlers: {
      async flush() {
        const result = { evaluated: 0 };
        for (const feature of features.values()) await feature.flush?.(result);
        for (const relay of relays) while (!(await relay.run())) await sleep(25);
        for (const feature of features.values()) await feature.afterFlush?.();
        return result;
      },
    },
  };
}

export function createFeatures(edge: EdgeContext): Feature[] {
  const first = EDGE_FEATURES.map((create) => create(edge));
  if (!edge.pipeline) return first;
  const context: Context = Object.assign(edge, edge.pipeline);
  const features = new Map(Object.entries(FEATURES).map(([name, create]) => [name, create(context)]));
  return [...first, ...features.values(), relaysAndFlush(context, features)];
}
