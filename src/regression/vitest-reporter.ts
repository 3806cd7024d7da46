/** The `llm-signals/vitest-reporter` export: Vitest's JSON report, with what the gate needs and that one leaves out. */
import { JsonReporter, type TestModule } from "vitest/node";

export default class SignalsReporter extends JsonReporter {
  override onTestRunEnd(modules: readonly TestModule[]): Promise<void> {
    for (const module of modules) {
      for (const test of module.children.allTests()) {
        const { repeats } = test.options;
        if (repeats) Object.assign(test.meta(), { signalsRepeats: repeats + 1 });
      }
    }
    return super.onTestRunEnd(modules);
  }

  override writeReport(report: string): Promise<void> {
    const { config, state } = this.ctx;
    const errors = config.dangerouslyIgnoreUnhandledErrors ? [] : state.getUnhandledErrors();
    const unhandledErrors = errors.map((error) => String(Object(error).message ?? error).slice(0, 200));
    return super.writeReport(JSON.stringify({ ...JSON.parse(report), signals: { unhandledErrors } }));
  }
}
