import { type LabelRequest, labelSession } from "../../feedback/label.js";
import { readAlignment } from "../../measures/alignment.js";
import { readLabelled } from "../../measures/labelled.js";
import { drawReviews } from "../../measures/reviews.js";
import { checkDimension } from "../../measures/slices.js";
import { summariseSignals } from "../../measures/summary.js";
import type { RouteReply } from "../../schemas/api/index.js";
import { InputError, NotFoundError } from "../../schemas/errors.js";
import { getSessionRow } from "../../sessions/lookup.js";
import { getSignal, type StoredSignal } from "../../signal-store/signals/signals.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { storedSessionId } from "../session-id.js";
import { windowOf } from "../window.js";

export function calibration(context: Context): Feature {
  const { store, config, redactor, now } = context;

  async function signalWithDetector(id: string): Promise<StoredSignal> {
    const signal = await getSignal(store.db, id);
    if (signal.definition.detector?.metric)
      throw new InputError(`"${id}" is a metric, which has no matches to calibrate.`);
    if (signal.definition.detector) return signal;
    throw new InputError(
      `"${id}" has no detector to calibrate. Its matches are the sessions given to \`signals label\`.`,
    );
  }

  async function answer(id: string, request: Omit<LabelRequest, "nowMs">): Promise<RouteReply<"withdrawLabel">> {
    const signal = await getSignal(store.db, id);
    const session = await storedSessionId(context, request.session);
    const { sessionKey, effects } = await labelSession(context, signal, { ...request, session, nowMs: now() });
    const [label = null] = (await readLabelled(context, signal, [sessionKey])).labels;
    return { label, effects };
  }

  return {
    handlers: {
      async labelSession({ id, session, match, note, mayRegress }, { actor }) {
        const given = { match, note: note && redactor.text(note) };
        const { label, effects } = await answer(id, { session, answer: given, mayRegress, actor });
        if (label) return { ...label, effects };
        throw new NotFoundError(`The session "${session}" has just been erased.`);
      },
      withdrawLabel: ({ id, session }, { actor }) => answer(id, { session, answer: null, mayRegress: false, actor }),
      async listLabels({ id, session }) {
        const signal = await getSignal(store.db, id);
        const row = session ? await getSessionRow(context, await storedSessionId(context, session)) : undefined;
        return { labels: (await readLabelled(context, signal, row && [row.key])).labels };
      },
      async drawReviews({ id, limit, ...span }, { actor }) {
        const request = { window: windowOf(span, now()), limit, actor, nowMs: now() };
        return { reviews: await drawReviews(context, await signalWithDetector(id), request) };
      },
      async getAlignment({ id, by, ...span }) {
        checkDimension(config, by);
        const signal = await signalWithDetector(id);
        const window = windowOf(span, now());
        const [summary] = await summariseSignals(context, [signal], window, { withUsers: false });
        if (!summary) throw new Error("A signal has no summary.");
        const { sessions, rate, sampling } = summary;
        return { id, rate, sampling, ...(await readAlignment(context, signal, { window, by, sessions })) };
      },
    },
  };
}
