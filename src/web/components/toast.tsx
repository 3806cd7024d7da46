import { signal } from "@preact/signals";
import { CircleAlert, CircleCheck } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";

const SHOWN_MS = 6000;
const latest = signal<{ text: string; failed: boolean } | null>(null);

/** Confirms an action. A failure is shown where it happened, and comes here only if that place has gone. */
export function toast(text: string, { failed = false } = {}): void {
  latest.value = { text, failed };
}

export function Toast(): VNode {
  const shown = latest.value;
  useEffect(() => {
    const timer = setTimeout(() => {
      latest.value = null;
    }, SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div role="status">
      {shown && (
        <p class="toast">
          {shown.failed ? <CircleAlert /> : <CircleCheck />}
          {shown.text}
        </p>
      )}
    </div>
  );
}
