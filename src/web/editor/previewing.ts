import { useEffect, useRef, useState } from "preact/hooks";
import type { Preview } from "../../schemas/api/changes.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { useParam } from "../state/address.js";
import { call, type Task, useTask, useTraffic } from "../state/api.js";

interface Previewing {
  task: Task;
  /** `isQuote` says that the judge has not been asked yet, and `preview.judge` what asking would cost. */
  result: { yaml: string; preview: Preview; isQuote: boolean } | undefined;
  run(options?: { mayPay: boolean }): void;
  stop(): void;
}

/** `definition` gives what `yaml` means, or null if that has a mistake. */
export function usePreview(
  { yaml, sessions }: { yaml: string; sessions: string[] },
  definition: () => Promise<SignalDefinition | null>,
): Previewing {
  const selection = { since: useParam("since"), ...useTraffic() };
  const [result, setResult] = useState<Previewing["result"]>();
  const task = useTask();
  const running = useRef<AbortController>(null);
  const stop = (): void => running.current?.abort();
  useEffect(() => stop, []);

  async function preview(mayPay: boolean, { signal: stopped }: AbortController): Promise<void> {
    setResult(undefined);
    const signal = await definition();
    if (!signal) return;
    const ask = (dryRun: boolean): Promise<Preview> =>
      call("previewSignal", { signal, sessions, dryRun, ...selection }, { slow: true, stop: stopped });
    try {
      const quote = signal.detector?.judge && !mayPay ? await ask(true) : undefined;
      const isQuote = Boolean(quote?.judge?.calls);
      setResult({ yaml, isQuote, preview: quote && isQuote ? quote : await ask(false) });
    } catch (error) {
      if (!stopped.aborted) throw error;
    }
  }

  function run({ mayPay } = { mayPay: false }): void {
    task.run(() => {
      running.current = new AbortController();
      return preview(mayPay, running.current);
    });
  }
  return { task, result, run, stop };
}
