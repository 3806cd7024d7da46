import { readStatus } from "../../measures/status.js";
import { readRetentionHold } from "../../privacy/clock.js";
import type { Status } from "../../schemas/api/status.js";
import { AccessError, messageOf } from "../../schemas/errors.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { windowOf } from "../window.js";

/** An outage of Kafka is one of the things that a status is there to tell. */
async function readStream({ stream }: Context): Promise<Status["stream"]> {
  if (!stream) return null;
  try {
    const [{ records, ageMs }, deadLetters] = await Promise.all([stream.backlog.lag(), stream.deadLetters.count()]);
    return { records, ageMs, deadLetters, problem: null };
  } catch (error) {
    return { records: 0, ageMs: 0, deadLetters: 0, problem: messageOf(error) };
  }
}

export function status(context: Context): Feature {
  return {
    handlers: {
      async getAccess(_, { actor, isSignedIn: signedIn, require }) {
        try {
          require("write");
          return { mayWrite: true, actor, signedIn };
        } catch (error) {
          if (error instanceof AccessError) return { mayWrite: false, actor, signedIn };
          throw error;
        }
      },
      async getStatus(input) {
        const refused = [...context.exportStatuses].filter(([status]) => status !== 200);
        return readStatus(context, windowOf(input, context.now()), {
          stream: await readStream(context),
          storageProblem: context.stream ? null : await context.check().then(() => null, messageOf),
          retentionHold: await readRetentionHold(context.store.db, context.now()),
          refusedRequests: refused.map(([status, count]) => ({ status, count })),
        });
      },
    },
  };
}
