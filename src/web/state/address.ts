import { createStore, useStore } from "./store.js";

type Query = Record<string, string | undefined>;

const address = createStore(new URL(location.href));

export const useAddress = (): URL => useStore(address);

export function useParam(name: string): string | undefined {
  return useAddress().searchParams.get(name) || undefined;
}

export function navigate(href: string, { replace = false } = {}): void {
  const url = new URL(href, location.href);
  const moved = url.pathname !== location.pathname;
  history[replace ? "replaceState" : "pushState"](null, "", url);
  address.set(url);
  if (moved) scrollTo(0, 0);
}

/** `path` with a query. An empty or undefined value removes its name. */
export function withQuery(path: string, query: Query, base = ""): string {
  const params = new URLSearchParams(base);
  for (const [name, value] of Object.entries(query)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  return params.size ? `${path}?${params}` : path;
}

/** This page's address with some of its query changed. */
export const hereWith = (query: Query): string => withQuery(location.pathname, query, location.search);

export const signalHref = (id: string, query: Query = {}): string =>
  withQuery(`/signals/${encodeURIComponent(id)}`, query);

export const sessionHref = (idOrKey: string, query: Query = {}): string =>
  withQuery(`/sessions/${encodeURIComponent(idOrKey)}`, query);

export const calibrateHref = (id: string): string => `${signalHref(id)}/calibrate`;

/** Makes plain links within the interface change the screen without loading the page again. */
export function followLinks(): void {
  addEventListener("popstate", () => address.set(new URL(location.href)));
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (!link || modified || link.target || link.hash || link.origin !== location.origin) return;
    event.preventDefault();
    navigate(link.href);
  });
}
