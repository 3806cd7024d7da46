/** How screens reach the API: `useQuery` to read, and `call` inside `useTask` to act. */
import { signal } from "@preact/signals";
import { keepPreviousData, QueryClient, useQuery as useCachedQuery, useMutation } from "@tanstack/preact-query";
import { useRef } from "preact/hooks";
import { ZodError } from "zod";
import { ApiError, createClient } from "../../client/client.js";
import { type RouteInput, type RouteName, type RouteReply, routes } from "../../schemas/api/index.js";
import { messageOf } from "../../schemas/errors.js";
import { MINUTE_MS, SECOND_MS } from "../../schemas/time.js";
import { SERVER_URL, useParam } from "./address.js";
import { actorName, identity, needsToken } from "./identity.js";

const REFRESH_MS = 30 * SECOND_MS;
/** A reply that takes longer is late, and the screen says so while it goes on waiting. */
const LATE_MS = 8 * SECOND_MS;
/** A connection that died silently would otherwise hold up every later refresh. */
const GIVE_UP_MS = 2 * MINUTE_MS;

export const queryClient = new QueryClient({
  defaultOptions: {
    // A server on loopback answers while the browser is offline, and no figure outlives its screen.
    queries: { retry: false, networkMode: "always", gcTime: 0 },
    mutations: { networkMode: "always" },
  },
});

/** Reads again all that is on the screen. */
export const reloadAll = (): void => void queryClient.invalidateQueries();

identity.subscribe(reloadAll);

/** How many requests are late now. */
export const lateRequests = signal(0);

export interface CallOptions {
  /** For a route that may take minutes, such as a preview. It is never late. */
  slow?: boolean;
  stop?: AbortSignal;
}

type Methods = { [Name in RouteName]: (input: RouteInput<Name>) => Promise<RouteReply<Name>> };

export async function call<Name extends RouteName>(
  name: Name,
  input: RouteInput<Name>,
  { slow = false, stop }: CallOptions = {},
): Promise<RouteReply<Name>> {
  const signals = [stop ?? [], slow ? [] : AbortSignal.timeout(GIVE_UP_MS)].flat();
  const { token } = identity.peek();
  const client: Methods = createClient({
    url: SERVER_URL,
    token,
    actor: actorName(),
    signal: AbortSignal.any(signals),
  });
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = !slow;
    if (isLate) lateRequests.value++;
  }, LATE_MS);
  try {
    return await client[name](input);
  } catch (error) {
    if (error instanceof ApiError && error.status === 401 && token === identity.peek().token) needsToken.value = true;
    throw error;
  } finally {
    clearTimeout(timer);
    if (isLate) lateRequests.value--;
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

export interface Query<Reply> {
  /** The last good reply. It stays while the next is on its way, and through a failed refresh. */
  data: Reply | undefined;
  failure: Failure | undefined;
  /** `data` does not yet answer the current input. */
  loading: boolean;
}

interface QueryOptions extends Pick<CallOptions, "slow"> {
  /** How often to read again while the tab is visible; 0 for never. */
  refreshMs?: number;
  /** A reply that another part of the screen holds is used as it is, and not read again. */
  reuse?: boolean;
}

/** The environment and service that the address names. */
export function useTraffic(): { environment: string | undefined; service: string | undefined } {
  return { environment: useParam("environment"), service: useParam("service") };
}

/**
 * Reads a route, and keeps the reply fresh. With a null input it reads nothing. A route that takes an environment and
 * a service gets those of the address, unless the input has its own.
 */
export function useQuery<Name extends RouteName>(
  name: Name,
  input: RouteInput<Name> | null,
  { refreshMs = REFRESH_MS, slow, reuse = false }: QueryOptions = {},
): Query<RouteReply<Name>> {
  const traffic = useTraffic();
  const asked = input && ("environment" in routes[name].input.shape ? { ...traffic, ...input } : input);
  const { data, error, isPending, isPlaceholderData } = useCachedQuery({
    queryKey: [name, asked],
    queryFn: async ({ signal: stop }) => ({ reply: asked ? await call(name, asked, { slow, stop }) : undefined }),
    enabled: asked !== null,
    placeholderData: keepPreviousData,
    staleTime: reuse ? refreshMs : 0,
    refetchInterval: refreshMs || false,
    refetchOnWindowFocus: refreshMs > 0,
  });
  if (!asked) return { data: undefined, failure: undefined, loading: false };
  return { data: data?.reply, failure: error ? failureOf(error) : undefined, loading: isPending || isPlaceholderData };
}

export interface Task {
  /**
   * Does nothing while an earlier run is unfinished, so a double click acts once. `onDone` is left out if the component
   * has gone by then, so a late reply cannot close another dialog.
   */
  run(work: () => Promise<void>, onDone?: () => void): void;
  busy: boolean;
  failure: Failure | undefined;
}

/** Tracks a request that a person started. */
export function useTask(): Task {
  // `isPending` changes only with the next drawing, which a double click can beat.
  const isRunning = useRef(false);
  const { mutate, isPending, error } = useMutation({
    mutationFn: (work: () => Promise<void>) => work(),
    onSettled() {
      isRunning.current = false;
    },
  });
  function run(work: () => Promise<void>, onDone?: () => void): void {
    if (isRunning.current) return;
    isRunning.current = true;
    mutate(work, { onSuccess: () => onDone?.() });
  }
  return { run, busy: isPending, failure: error ? failureOf(error) : undefined };
}
