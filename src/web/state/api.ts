import { useEffect, useState } from "preact/hooks";
import { ZodError } from "zod";
import { ApiError, createClient } from "../../client/client.js";
import type { RouteInput, RouteName, RouteReply } from "../../schemas/api/index.js";
import { messageOf } from "../../schemas/errors.js";
import { SECOND_MS } from "../../schemas/time.js";
import { identity, needsToken } from "./identity.js";
import { createStore, useStore } from "./store.js";

const REFRESH_MS = 30 * SECOND_MS;

type Methods = { [Name in RouteName]: (input: RouteInput<Name>) => Promise<RouteReply<Name>> };

export async function call<Name extends RouteName>(name: Name, input: RouteInput<Name>): Promise<RouteReply<Name>> {
  const { token, name: actor } = identity.get();
  const client: Methods = createClient({ url: location.origin, token, actor: actor || "web" });
  try {
    return await client[name](input);
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) needsToken.set(true);
    throw error;
  }
}

export interface Failure {
  message: string;
  /** Null when the fault is not the server's answer. */
  status: number | null;
}

export function failureOf(error: unknown): Failure {
  if (error instanceof ZodError)
    return { message: "The server runs another version than this page. Reload the page.", status: null };
  const status = error instanceof ApiError ? error.status : null;
  // The client's own advice for this case is about the command line.
  const message = status === 0 ? "The server does not answer. Check that it is running." : messageOf(error);
  return { message, status };
}

const revision = createStore(0);

/** Reads again all that is on the screen. */
export const reloadAll = (): void => revision.set(revision.get() + 1);

identity.subscribe(reloadAll);

export interface Query<Reply> {
  /** The last good reply. It stays while the next is on its way, and through a failed refresh. */
  data: Reply | undefined;
  failure: Failure | undefined;
  /** `data` does not yet answer the current input. */
  loading: boolean;
}

interface QueryOptions {
  /** How often to read again while the tab is visible; 0 for never. */
  refreshMs?: number;
}

/** Reads a route, and keeps the reply fresh. With a null input it reads nothing. */
export function useQuery<Name extends RouteName>(
  name: Name,
  input: RouteInput<Name> | null,
  { refreshMs = REFRESH_MS }: QueryOptions = {},
): Query<RouteReply<Name>> {
  const key = JSON.stringify([name, input]);
  const [last, setLast] = useState<{ key?: string; data?: RouteReply<Name>; failure?: Failure }>({});
  const seenRevision = useStore(revision);

  useEffect(() => {
    if (!input) return;
    let wanted = true;
    let reading = false;
    const read = async (): Promise<void> => {
      reading = true;
      try {
        const data = await call(name, input);
        if (wanted) setLast({ key, data });
      } catch (error) {
        // Figures for another input must not stand under this one's heading.
        if (wanted)
          setLast((old) => ({ key, data: old.key === key ? old.data : undefined, failure: failureOf(error) }));
      }
      reading = false;
    };
    function refresh(): void {
      if (refreshMs && !reading && !document.hidden) void read();
    }
    void read();
    const timer = refreshMs ? setInterval(refresh, refreshMs) : undefined;
    document.addEventListener("visibilitychange", refresh);
    return () => {
      wanted = false;
      clearInterval(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [key, seenRevision, refreshMs]);

  if (!input) return { data: undefined, failure: undefined, loading: false };
  return { data: last.data, failure: last.key === key ? last.failure : undefined, loading: last.key !== key };
}

export interface Task {
  /** Does nothing while an earlier run is unfinished, so a double click acts once. */
  run(work: () => Promise<void>): Promise<void>;
  busy: boolean;
  failure: Failure | undefined;
}

/** Tracks a request that a person started. */
export function useTask(): Task {
  const [busy] = useState(() => createStore(false));
  const [failure, setFailure] = useState<Failure>();
  async function run(work: () => Promise<void>): Promise<void> {
    if (busy.get()) return;
    busy.set(true);
    setFailure(undefined);
    await work().catch((error: unknown) => setFailure(failureOf(error)));
    busy.set(false);
  }
  return { run, busy: useStore(busy), failure };
}
