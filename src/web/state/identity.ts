import { createStore } from "./store.js";

const TOKEN_KEY = "signals.token";
const NAME_KEY = "signals.name";

export interface Identity {
  token: string;
  /** Recorded in a signal's history and beside labels. */
  name: string;
  /** Whether the token outlives this tab. */
  remember: boolean;
}

export const identity = createStore<Identity>({
  token: sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY) ?? "",
  name: localStorage.getItem(NAME_KEY) ?? "",
  remember: localStorage.getItem(TOKEN_KEY) !== null,
});

/** True from a 401 until another token is given. */
export const needsToken = createStore(false);

export function saveIdentity(next: Identity): void {
  sessionStorage.removeItem(TOKEN_KEY);
  localStorage.removeItem(TOKEN_KEY);
  if (next.token) (next.remember ? localStorage : sessionStorage).setItem(TOKEN_KEY, next.token);
  localStorage.setItem(NAME_KEY, next.name);
  identity.set(next);
  needsToken.set(false);
}
