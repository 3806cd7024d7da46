import { useLayoutEffect } from "preact/hooks";

function isTyping(event: KeyboardEvent): boolean {
  // The editor is in a shadow tree, which `event.target` does not enter.
  const [target] = event.composedPath();
  const inField = target instanceof Element && target.closest("input, textarea, select, [contenteditable]") !== null;
  return inField || document.querySelector("dialog[open]") !== null;
}

/** Single-key shortcuts, by `KeyboardEvent.key`. They rest while a field has the focus or a dialog is open. */
export function useKeys(actions: Record<string, (event: KeyboardEvent) => void>): void {
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
      event.preventDefault();
      action(event);
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}

/** Moves the focus to the next or previous element marked `data-row`. */
export function focusRow(direction: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  rows[at < 0 ? 0 : at + direction]?.focus();
}
