/** The addresses of the screens. Following a link, and Back, are the router's work: see `app.tsx`. */
import { useLocation } from "preact-iso/router";

/** The path that a proxy serves the interface under, or "". Its scripts lie one folder below that. */
export const BASE: string = new URL(import.meta.url).pathname.split("/").slice(0, -2).join("/");

export const SERVER_URL: string = location.origin + BASE;

type Query = Record<string, string | undefined>;

export function useParam(name: string): string | undefined {
  return useLocation().query[name] || undefined;
}

/** Goes to an address. With `replace`, Back skips the one that it leaves. */
export const useNavigate = (): ((href: string, replace?: boolean) => void) => useLocation().route;

/** `path` with a query. An empty or undefined value removes its name. */
export function withQuery(path: string, query: Query, base = ""): string {
  const params = new URLSearchParams(base);
  for (const [name, value] of Object.entries(query)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  return params.size ? `${path}?${params}` : path;
}

/** This screen's address with some of its query changed. */
export const hereWith = (query: Query): string => withQuery(location.pathname, query, location.search);

/** Another screen's address. The chosen environment and service go along. */
export function screenHref(path: string, query: Query = {}): string {
  const here = new URLSearchParams(location.search);
  const [environment, service] = [here.get("environment") ?? undefined, here.get("service") ?? undefined];
  return withQuery(BASE + path, { environment, service, ...query });
}

const queryKeyOf = (fullPath: string): string => `signals.query.${fullPath.replace(/\/$/, "")}`;

/** Notes the filters of the screen that is showing, for `backHref`. */
export const rememberQuery = (): void => sessionStorage.setItem(queryKeyOf(location.pathname), location.search);

/** The way back to a screen, with the filters that it had when this tab last showed it, or else with `otherwise`. */
export function backHref(path: string, otherwise: Query = {}): string {
  const search = sessionStorage.getItem(queryKeyOf(BASE + path));
  if (search === null) return screenHref(path, otherwise);
  const remembered = new URLSearchParams(search);
  remembered.delete("environment");
  remembered.delete("service");
  return screenHref(path, Object.fromEntries(remembered));
}

export const signalPath = (id: string): string => `/signals/${encodeURIComponent(id)}`;

export const signalHref = (id: string, query: Query = {}): string => screenHref(signalPath(id), query);

export const calibrateHref = (id: string): string => screenHref(`${signalPath(id)}/calibrate`);

export const labelsHref = (id: string, show?: string): string => screenHref(`${signalPath(id)}/labels`, { show });

export const editHref = (id: string): string => screenHref(`${signalPath(id)}/edit`);

export const sessionHref = (idOrKey: string, query: Query = {}): string =>
  screenHref(`/sessions/${encodeURIComponent(idOrKey)}`, query);
