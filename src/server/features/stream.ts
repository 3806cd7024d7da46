/** The detector role's Kafka consumer, and the dead letters. */
import { InputError } from "../../schemas/errors.js";
import type { DeadLetters } from "../../stream/dead-letters.js";
import type { Consumer } from "../../stream/group.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";

export function stream({ stream: kafka, roles, log }: Context): Feature {
  let consumer: Consumer | undefined;

  function deadLetters(): DeadLetters {
    if (kafka) return kafka.deadLetters;
    throw new InputError("Only a cluster has dead letters. Embedded mode stores a request before it answers.");
  }

  return {
    async start() {
      if (roles.has("detector")) consumer = kafka?.consume();
    },
    stop: async () => consumer?.close(),
    flush: async () => kafka?.backlog.drained(),
    handlers: {
      listDeadLetters: ({ limit }) => deadLetters().list(limit),
      async redriveDeadLetters({ discardUnreadable }, { actor }) {
        const done = await deadLetters().redrive(discardUnreadable);
        log.info({ ...done, actor }, "redrove the dead letters");
        return done;
      },
    },
  };
}
