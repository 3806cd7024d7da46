import { CircleCheck } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { createStore, useStore } from "../state/store.js";

const SHOWN_MS = 6000;
const latest = createStore<{ text: string } | null>(null);

/** Confirms an action. Failures are shown where they happened, and stay. */
export const toast = (text: string): void => latest.set({ text });

export function Toast(): VNode {
  const shown = useStore(latest);
  useEffect(() => {
    const timer = setTimeout(() => latest.set(null), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div role="status">
      {shown && (
        <p class="toast">
          <CircleCheck />
          {shown.text}
        </p>
      )}
    </div>
  );
}
