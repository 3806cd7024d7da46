import { signal } from "@preact/signals";

const KEY = "signals.theme";
const systemDark = matchMedia("(prefers-color-scheme: dark)");

function chosen(): "light" | "dark" {
  const saved = localStorage.getItem(KEY);
  if (saved === "light" || saved === "dark") return saved;
  return systemDark.matches ? "dark" : "light";
}

export const theme = signal(chosen());

function show(): void {
  document.documentElement.dataset.theme = chosen();
  theme.value = chosen();
}

export function applyTheme(): void {
  systemDark.addEventListener("change", show);
  show();
}

/** Switching to the system's own theme goes back to following the system. */
export function toggleTheme(): void {
  const wantsDark = theme.peek() === "light";
  if (wantsDark === systemDark.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, wantsDark ? "dark" : "light");
  show();
}
