export interface Closer {
  add(step: () => unknown): void;
  /** Runs the steps once, the last one first. A step that fails keeps none of the others from running. */
  close(): Promise<void>;
}

export function createCloser(): Closer {
  const steps: (() => unknown)[] = [];
  let closing: Promise<void> | undefined;

  async function unwind(): Promise<void> {
    const step = steps.pop();
    if (!step) return;
    try {
      await step();
    } finally {
      await unwind();
    }
  }

  return { add: (step) => void steps.push(step), close: () => (closing ??= unwind()) };
}
