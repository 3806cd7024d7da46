import { REQUEST_TIMEOUT_MS, unavailable, within } from "./kafka.js";

interface Client {
  connect(): Promise<void>;
  disconnect(): Promise<void>;
}

export interface Link<Connected> {
  /** Rejects with `UnavailableError`. */
  use<Result>(work: (client: Connected) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

/** Under the ten seconds after which OpenTelemetry exporters stop waiting for an answer. */
const DEADLINE_MS = REQUEST_TIMEOUT_MS + 1000;

/**
 * A client that connects on first use and is replaced after any failure, so that a process can start before Kafka
 * does, and no stale broker list or half-open socket outlives an outage.
 */
export function createLink<Connected extends Client>(
  create: () => Connected,
  prepare: (client: Connected) => Promise<void> = async () => {},
): Link<Connected> {
  let current: Promise<Connected> | undefined;

  async function open(): Promise<Connected> {
    const client = create();
    try {
      await client.connect();
      await prepare(client);
      return client;
    } catch (error) {
      await client.disconnect();
      throw error;
    }
  }

  async function discard(opening: Promise<Connected> | undefined): Promise<void> {
    if (current === opening) current = undefined;
    // One that never opened, or is already cut off, has nothing left to release.
    await opening?.then((client) => client.disconnect()).catch(() => {});
  }

  return {
    async use(work) {
      current ??= open();
      const opening = current;
      const working = opening.then(work);
      try {
        return await within(DEADLINE_MS, working);
      } catch (error) {
        if (current === opening) current = undefined;
        // Work that is still retrying would connect again after an earlier disconnect.
        void Promise.allSettled([working]).then(() => discard(opening));
        throw unavailable(error);
      }
    },
    close: () => discard(current),
  };
}
