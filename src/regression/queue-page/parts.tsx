/** Small pieces that the rows share. */
import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { PassCount, Review } from "../../schemas/queue.js";
import { count } from "../../text/figures.js";

const PAGE_SIZE = 50;
const MAX_DOTS = 10;

export type Tone = "good" | "bad" | "warn" | "accent" | "plain";

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

interface FoldProps {
  class: string;
  summary: ComponentChildren;
  startsOpen?: boolean;
  /** What each key does while the focus is inside. */
  keys?: Record<string, () => void> | undefined;
  children: () => ComponentChildren;
}

export const isTyping = (event: KeyboardEvent): boolean =>
  event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLInputElement;

/** A section whose body exists only while it is open. */
export function Fold({ class: name, summary, startsOpen = false, keys, children }: FoldProps): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  function onKeyDown(event: KeyboardEvent): void {
    const act = !isTyping(event) && keys?.[event.key];
    if (!act) return;
    event.preventDefault();
    event.stopPropagation();
    act();
  }
  return (
    <details class={name} open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)} onKeyDown={onKeyDown}>
      <summary>{summary}</summary>
      {isOpen && <div class="body">{children()}</div>}
    </details>
  );
}

export function Paged<Item>({ items, draw }: { items: Item[]; draw: (item: Item, index: number) => VNode }): VNode {
  const [shown, setShown] = useState(PAGE_SIZE);
  return (
    <div class="list">
      {items.slice(0, shown).map(draw)}
      {items.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + PAGE_SIZE)}>
          Show more ({count(items.length - shown)} left)
        </button>
      )}
    </div>
  );
}

export function CommandRow({ label, hint, command }: { label: string; hint: string; command: string }): VNode {
  const code = useRef<HTMLElement>(null);
  const [said, say] = useState("Copy");
  async function copy(): Promise<void> {
    if (code.current) getSelection()?.selectAllChildren(code.current);
    try {
      await navigator.clipboard.writeText(command);
      say("Copied");
    } catch {
      say("Selected");
    }
    setTimeout(() => say("Copy"), 1500);
  }
  return (
    <div class="command">
      <span>
        <b>{label}</b>
        <small>{hint}</small>
      </span>
      <code ref={code}>{command}</code>
      <button type="button" aria-label={`Copy the command for: ${label}`} onClick={copy}>
        {said}
      </button>
    </div>
  );
}

export function Passes({ passes, runs, label }: PassCount & { label: string }): VNode {
  const dots = Array.from({ length: runs <= MAX_DOTS ? runs : 0 }, (_, index) => (index < passes ? "good" : "bad"));
  return (
    <span class="passes">
      {label}
      <span class="dots">
        {dots.map((tone, index) => (
          <i key={index} class={tone} />
        ))}
      </span>
      {passes}/{runs}
    </span>
  );
}

export function ReviewLine({ kind, review, extra }: { kind: string; review: Review; extra?: string }): VNode {
  return (
    <p class="review">
      <Badge tone="accent">{kind.replace("-", " ")}</Badge>
      <span>{review.reason}</span>
      <small>{[review.reviewer, review.date, extra].filter(Boolean).join(", ")}</small>
    </p>
  );
}

export function KeyButton({
  shortcut,
  onClick,
  children,
}: {
  shortcut: string;
  onClick(): void;
  children: string;
}): VNode {
  return (
    <button type="button" aria-keyshortcuts={shortcut} onClick={onClick}>
      {children} <kbd>{shortcut}</kbd>
    </button>
  );
}
