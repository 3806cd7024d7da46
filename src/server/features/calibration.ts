import { labelSession } from "../../feedback/label.js";
import { readAlignment } from "../../measures/alignment.js";
import { readLabelled } from "../../measures/labelled.js";
import { drawReviews } from "../../measures/reviews.js";
import { checkDimension } from "../../measures/slices.js";
import { summariseSignals } from "../../measures/summary.js";
import { InputError, NotFoundError } from "../../schemas/errors.js";
import { getSignal, type StoredSignal } from "../../signal-store/signals/signals.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { storedSessionId } from "../session-id.js";
import { windowOf } from "../window.js";

export function calibration(context: Context): Feature {
  const { store, config, redactor, now } = context;

  async function signalWithDetector(id: string): Promise<StoredSignal> {
    const signal = await getSignal(store.db, id);
    if (signal.definition.detector) return signal;
    throw new InputError(
      `"${id}" has no detector to calibrate. Its matches are the sessions given to \`signals label\`.`,
    );
  }

  return {
    handlers: {
      async labelSession({ id, session, match, note }, { actor }) {
        const signal = await getSignal(store.db, id);
        const request = {
          session: await storedSessionId(context, session),
          match,
          note: redactor.text(note),
          actor,
          nowMs: now(),
        };
        const [label] = (await readLabelled(context, signal, [await labelSession(context, signal, request)])).labels;
        if (label) return label;
        throw new NotFoundError(`The session "${session}" has just been erased.`);
      },
      listLabels: async ({ id }) => ({ labels: (await readLabelled(context, await getSignal(store.db, id))).labels }),
      drawReviews: async ({ id, limit, ...span }) => ({
        reviews: await drawReviews(context, await signalWithDetector(id), { window: windowOf(span, now()), limit }),
      }),
      async getAlignment({ id, by, ...span }) {
        checkDimension(config, by);
        const signal = await signalWithDetector(id);
        const window = windowOf(span, now());
        const [summary] = await summariseSignals(context, [signal], window);
        if (!summary) throw new Error("A signal has no summary.");
        const { sessions, rate, sampling } = summary;
        return { id, rate, sampling, ...(await readAlignment(context, signal, { window, by, sessions })) };
      },
    },
  };
}
