import { signal } from "@preact/signals";

const TOKEN_KEY = "signals.token";
const NAME_KEY = "signals.name";
const BROWSER_KEY = "signals.browser";

export interface Identity {
  token: string;
  /** Recorded in a signal's history and beside labels. */
  name: string;
  /** Whether the token outlives this tab. */
  remember: boolean;
}

const stored = (): Identity => ({
  token: sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY) ?? "",
  name: localStorage.getItem(NAME_KEY) ?? "",
  remember: localStorage.getItem(TOKEN_KEY) !== null,
});

export const identity = signal(stored());

/** True from a 401 until another token is given. */
export const needsToken = signal(false);

function readAgain(): void {
  const now = stored();
  if (now.token !== identity.peek().token) needsToken.value = false;
  identity.value = now;
}

/** Each tab has a session storage of its own, so the others have to be told. */
const otherTabs = new BroadcastChannel("signals.identity");
otherTabs.onmessage = ({ data }) => {
  if (data === "signed out") sessionStorage.removeItem(TOKEN_KEY);
  readAgain();
};
addEventListener("storage", ({ key }) => (key === TOKEN_KEY || key === NAME_KEY) && readAgain());

export function saveIdentity(next: Identity): void {
  sessionStorage.removeItem(TOKEN_KEY);
  localStorage.removeItem(TOKEN_KEY);
  if (next.token) (next.remember ? localStorage : sessionStorage).setItem(TOKEN_KEY, next.token);
  else if (identity.peek().token) otherTabs.postMessage("signed out");
  needsToken.value = false;
  saveName(next.name);
}

export function saveName(name: string): void {
  localStorage.setItem(NAME_KEY, name);
  readAgain();
}

/** Two people who gave no name must still be told apart, since each one's labels are kept. */
export function actorName(): string {
  const { name } = identity.peek();
  if (name) return name;
  const mark = localStorage.getItem(BROWSER_KEY) ?? Math.random().toString(36).slice(2, 6);
  localStorage.setItem(BROWSER_KEY, mark);
  return `someone unnamed in browser ${mark}`;
}
