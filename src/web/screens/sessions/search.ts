/** A search for sessions: its filters, which live in the address, and the pages that it has read. */
import { useInfiniteQuery } from "@tanstack/preact-query";
import { useEffect, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { type FoundSession, SessionFilters, type SessionList } from "../../../schemas/api/search.js";
import { call, type Failure, failureOf, queryClient } from "../../state/api.js";

const PAGE = 50;
/** A CEL search reports this often, and Stop takes no longer. */
const REPORT_EVERY = "1s";

/** As typed: the server checks them. */
export type Filters = { [Name in keyof SessionFilters]?: SessionFilters[Name] };

export function useFilters(): Filters {
  const { query } = useLocation();
  return Object.fromEntries(
    SessionFilters.keyof().options.flatMap((name) => (query[name] ? [[name, query[name]]] : [])),
  );
}

export interface Search {
  /** Undefined until the first page has come. */
  sessions: FoundSession[] | undefined;
  progress: SessionList["progress"];
  notes: string[];
  failure: Failure | undefined;
  isRunning: boolean;
  /** Whether older sessions are still unread. */
  hasMore: boolean;
  more(): void;
  stop(): void;
}

/** `filters` must stay the same while the component lives. */
export function useSearch(filters: Filters): Search {
  const queryKey = ["sessions", filters];
  const { data, error, isFetching, hasNextPage, fetchNextPage, refetch } = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam, signal }) => {
      const page = { limit: PAGE, cursor: pageParam || undefined, within: REPORT_EVERY };
      return call("listSessions", { ...filters, ...page }, { stop: signal });
    },
    initialPageParam: "",
    getNextPageParam: ({ nextCursor }) => nextCursor,
    refetchOnWindowFocus: false,
  });
  const pages = data?.pages ?? [];
  const sessions = data && pages.flatMap((page) => page.sessions);
  const found = sessions?.length ?? 0;
  /** It reads on until it has found this many. */
  const [wanted, setWanted] = useState(PAGE);
  const goesOn = hasNextPage && found < wanted && !error;
  useEffect(() => {
    if (goesOn && !isFetching) void fetchNextPage();
  }, [goesOn, isFetching, pages.length]);

  const progress = pages.at(-1)?.progress ?? null;
  const firstError = pages.find((page) => page.progress?.firstError)?.progress?.firstError ?? null;
  return {
    sessions,
    progress: progress && { ...progress, firstError },
    notes: [...new Set(pages.flatMap((page) => page.notes))],
    failure: error ? failureOf(error) : undefined,
    isRunning: isFetching || goesOn,
    hasMore: hasNextPage || !data,
    more() {
      setWanted(found + PAGE);
      void (data ? fetchNextPage() : refetch());
    },
    stop() {
      setWanted(0);
      void queryClient.cancelQueries({ queryKey });
    },
  };
}
