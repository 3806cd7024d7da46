/** CPU time of 20 rules and one script on 2,000 airline sessions. Run: SIGNALS_TEST_DATA=… npx tsx bench/detectors.ts */
import { sessionsOf } from "../src/detectors/assembly/batches.js";
import { compileSignal } from "../src/detectors/compile.js";
import { SignalDefinition } from "../src/schemas/signal.js";
import { loadAirline } from "../test/support/airline.js";
import { testCollector } from "../test/support/collect.js";

const COPIES = 10;

const RULES = [
  "toolCalls.filter(t, t.failed)",
  'toolCalls.filter(t, t.error.contains("does not add up"))',
  'toolCalls.filter(t, t.error.matches("not enough seats|not available on date"))',
  'toolCalls.filter(t, t.name == "transfer_to_human_agents")',
  "toolCalls.filter(a, toolCalls.exists(b, b.seq < a.seq && b.name == a.name && b.arguments == a.arguments))",
  'toolCalls.filter(t, t.name == "cancel_reservation" && !t.lastUserText.matches("(?i)\\\\byes\\\\b|confirm|proceed"))',
  'toolCalls.filter(t, t.name == "book_reservation" && sum(t.arguments.payment_methods.map(p, p.amount)) > 1000)',
  'toolCalls.filter(t, t.name == "book_reservation" && !conforms(t.arguments, {"required": ["user_id", "cabin"]}))',
  "size(toolCalls) > 15",
  'output.matches("(?i)refund")',
  'output == ""',
  'messages.filter(m, m.role == "user" && m.text.matches("(?i)frustrat|unacceptable|supervisor"))',
  'messages.filter(m, m.role == "assistant" && m.text.contains("I apologize"))',
  'messages.filter(m, m.role == "assistant" && size(m.text) > 1200)',
  "messages.exists(m, m.turn > 15)",
  "modelCalls.filter(c, c.failed)",
  'modelCalls.filter(c, c.finishReason == "length")',
  "modelCalls.filter(c, c.durationMs > 30000)",
  "scores.task_success < 0.5",
  "durationMs > 45000 || partial",
];

const SCRIPT = `export default (session) =>
  session.toolCalls.filter((call, index, all) => call.failed && all[index - 1]?.name === call.name);`;

const airline = await loadAirline();
const collect = testCollector();
const once = sessionsOf([...airline.requests(airline.spans())].map((body) => collect(body)));

const cpuSeconds = (since: NodeJS.CpuUsage) => {
  const { user, system } = process.cpuUsage(since);
  return ((user + system) / 1e6).toFixed(2);
};

async function evaluate(detectors: object[], sessions: typeof once): Promise<string> {
  const start = process.cpuUsage();
  for (const detector of detectors) {
    const signal = await compileSignal(SignalDefinition.parse({ id: "a", name: "A", definition: "A", detector }));
    const failed = (await signal.evaluateAll(sessions)).find(({ status }) => status === "error");
    if (failed) throw new Error(failed.reason);
  }
  return cpuSeconds(start);
}

// The first round includes V8's compiling of the rule engine and of QuickJS, which a server pays for once.
for (let round = 1; round <= 3; round++) {
  const sessions = Array.from({ length: COPIES }).flatMap(() => structuredClone(once));
  const rules = await evaluate(
    RULES.map((rule) => ({ rule })),
    sessions,
  );
  const script = await evaluate([{ script: "retry.js", source: SCRIPT }], sessions);
  console.log(`Round ${round}, ${sessions.length} sessions: ${RULES.length} rules ${rules} s, one script ${script} s`);
}
