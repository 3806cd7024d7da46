import { loadConfig } from "../runtime/settings.js";
import type { SignalDefinition } from "../schemas/signal.js";
import { type ExampleResult, testExamples } from "../signal-files/examples.js";
import { counted } from "../text/figures.js";
import { readDefinitions } from "./definitions.js";
import { clip, print, printReply, whileShowing } from "./output.js";
import { statusWords } from "./views/alignment.js";

export interface TestFlags {
  config?: string;
  skipJudges?: boolean;
  json?: boolean;
}

interface SignalResult {
  id: string;
  /** Why its examples were not run. */
  skipped: string | null;
  examples: ExampleResult[];
}

function reasonToSkip({ detector, examples }: SignalDefinition, { skipJudges }: TestFlags): string | null {
  if (!examples.length) return "it has no examples";
  if (!detector) return "it has no detector";
  return detector.judge && skipJudges ? "its detector is a judge" : null;
}

function viewSignal({ id, skipped, examples }: SignalResult): void {
  const failed = examples.filter((example) => !example.passed);
  if (skipped) print({ text: "skip  ", style: "dim" }, `${id}: ${skipped}`);
  else if (!failed.length) print({ text: "pass  ", style: "green" }, `${id}: ${counted(examples.length, "example")}`);
  else print({ text: "FAIL  ", style: "red" }, `${id}: ${failed.length} of ${counted(examples.length, "example")}`);
  for (const { example, note, expected, status, reason } of failed) {
    print(
      `      ${example}${note && ` (${clip(note, 80)})`}: expected ${statusWords(expected)}, got ${statusWords(status)}`,
    );
    if (reason) print(`        ${clip(reason, 500)}`);
  }
}

export async function testSignals(paths: string[], flags: TestFlags): Promise<void> {
  const signals: SignalResult[] = [];
  for (const definition of await readDefinitions(paths)) {
    const { id, detector } = definition;
    const skipped = reasonToSkip(definition, flags);
    // Only a judge needs the settings, and so the secrets that they name.
    const settings =
      detector?.judge && !skipped ? loadConfig({ file: flags.config, only: ["judge"] }).judge : undefined;
    const examples = skipped ? [] : await whileShowing(`Testing ${id}`, testExamples(definition, settings));
    signals.push({ id, skipped, examples });
  }
  const all = signals.flatMap((signal) => signal.examples);
  const passed = all.filter((example) => example.passed).length;
  const failed = all.length - passed;
  printReply(flags, { passed, failed, signals }, () => {
    signals.forEach(viewSignal);
    const outcome = all.length ? `${counted(passed, "example")} passed, ${failed} failed.` : "No example was run.";
    print(`\nChecked ${counted(signals.length, "signal file")}. ${outcome}`);
  });
  if (failed) process.exitCode = 1;
}
