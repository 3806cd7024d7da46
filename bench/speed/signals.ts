import type { SignalDefinition } from "../../src/schemas/signal.js";
import { signalOf } from "../../test/support/server.js";

const RULES: Record<string, string> = {
  "empty-answer": 'size(modelCalls) > 0 && output == ""',
  "cut-off": 'modelCalls.filter(m, m.finishReason == "length")',
  "model-error": "modelCalls.filter(m, m.failed)",
  "many-tools": "size(toolCalls) > 12",
  "long-talk": "messages.exists(m, m.turn > 10)",
  "handed-over": 'toolCalls.filter(t, t.name == "transfer_to_human_agents")',
  "no-seats": 'toolCalls.filter(t, t.error.contains("not enough seats"))',
  "not-found": 'toolCalls.filter(t, t.error.matches("(?i)not (found|available)"))',
  apology: 'messages.filter(m, m.role == "assistant" && m.text.matches("(?i)sorry|apolog"))',
  "asks-for-a-person": 'messages.filter(m, m.role == "user" && m.text.matches("(?i)human|supervisor|manager"))',
  "unconfirmed-cancel": 'toolCalls.filter(t, t.name == "cancel_reservation" && !t.lastUserText.matches("(?i)yes"))',
  "repeated-call": "toolCalls.filter(t, toolCalls.exists(u, u.seq < t.seq && u.name == t.name && u.failed))",
  "long-answer": 'messages.filter(m, m.role == "assistant" && size(m.text) > 1500)',
  "slow-tool": "toolCalls.filter(t, t.durationMs > 5000)",
  certificate: 'toolCalls.exists(t, t.name == "send_certificate") && !output.contains("certificate")',
  "no-tools": "size(toolCalls) == 0",
  "slow-session": "durationMs > 60000",
  incomplete: "partial",
  "answer-asks": 'output.endsWith("?")',
  costly: "costUsd > 0.5",
};

const SCRIPT = `export default (session) => {
  const seen = new Set();
  return session.toolCalls.filter((call) => {
    const key = call.name + JSON.stringify(call.arguments);
    return seen.has(key) || !seen.add(key);
  });
};`;

/** The given rules, more of ours to make 20, and one script. */
export function benchmarkSignals(given: SignalDefinition[]): SignalDefinition[] {
  const rules = Object.entries(RULES).map(([id, rule]) => signalOf({ id, detector: { rule } }));
  const script = signalOf({ id: "same-call-twice", detector: { script: "same-call-twice.js", source: SCRIPT } });
  return [...[...given, ...rules].slice(0, 20), script];
}
