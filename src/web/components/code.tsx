import { Check, Copy } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { withLocalTimes } from "../text/times.js";

const CONFIRM_MS = 2000;

export function CopyButton({ text }: { text: string }): VNode | null {
  const [result, setResult] = useState<"Copied" | "Not allowed">();
  useEffect(() => {
    const timer = setTimeout(() => setResult(undefined), CONFIRM_MS);
    return () => clearTimeout(timer);
  }, [result]);
  // Browsers offer the clipboard only over HTTPS and on loopback.
  if (!isSecureContext) return null;
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text).then(
      () => setResult("Copied"),
      () => setResult("Not allowed"),
    );
  return (
    <button type="button" class="button" onClick={copy} aria-live="polite">
      {result === "Copied" ? <Check /> : <Copy />}
      <span>{result ?? "Copy"}</span>
    </button>
  );
}

/** Text to paste into a terminal or a file. */
export function Snippet({ text }: { text: string }): VNode {
  return (
    <div class="snippet">
      <pre>{text}</pre>
      <CopyButton text={text} />
    </div>
  );
}

/** A sentence from the server, which puts commands between backticks. */
export function Sentence({ text }: { text: string }): VNode {
  const parts = withLocalTimes(text).split(/`([^`]+)`/);
  return <>{parts.map((part, place) => (place % 2 ? <code key={place}>{part}</code> : part))}</>;
}
