/**
 * How far a real model, as a judge, agrees with the recorded `task_success` of the airline conversations.
 * They are taken in a fixed random order, so a run that is stopped early has still judged a fair sample.
 *
 *   SIGNALS_TEST_DATA=DIR npx tsx bench/judge-model/agreement.ts --url http://127.0.0.1:8080/v1 --sessions 24
 */
import { parseArgs } from "node:util";
import { drawOf } from "../../src/detectors/compile.js";
import { createRunner } from "../../src/detectors/judge/direct.js";
import { wilson } from "../../src/measures/intervals.js";
import { JudgeSettings } from "../../src/schemas/config/judge.js";
import { SignalDefinition } from "../../src/schemas/signal.js";
import { sessionsOf } from "../../src/sessions/batches.js";
import { interval, share } from "../../src/text/figures.js";
import { loadAirline } from "../../test/support/airline.js";
import { testCollector } from "../../test/support/collect.js";

const { values } = parseArgs({
  options: {
    url: { type: "string", default: "http://127.0.0.1:8080/v1" },
    model: { type: "string", default: "local" },
    sessions: { type: "string", default: "24" },
    chars: { type: "string", default: "3000" },
  },
});

const rubric = `The airline's agent failed the customer's task: it made a wrong or forbidden booking, change or \
cancellation, or it left undone something that the customer asked for and the policy allows.`;

const judge = await createRunner(
  SignalDefinition.parse({
    id: "task-failed",
    name: "The task is not completed",
    definition: rubric,
    detector: { judge: { rubric, model: values.model } },
  }),
  JudgeSettings.parse({
    baseUrl: values.url,
    apiKey: process.env.JUDGE_API_KEY,
    timeout: "1h",
    temperature: 0,
    maxInputChars: Number(values.chars),
    maxOutputTokens: 200,
  }),
);

const airline = await loadAirline();
const collect = testCollector();
const sessions = sessionsOf([...airline.requests(airline.spans())].map((body) => collect(body)))
  .sort((a, b) => drawOf(a.id) - drawOf(b.id))
  .slice(0, Number(values.sessions));

const counts = { truePositive: 0, falsePositive: 0, falseNegative: 0, trueNegative: 0, errors: 0 };
for (const session of sessions) {
  const failed = session.scores.task_success === 0;
  const { status, score, reason } = await judge(session);
  if (status === "error") counts.errors++;
  else if (status === "match") counts[failed ? "truePositive" : "falsePositive"]++;
  else counts[failed ? "falseNegative" : "trueNegative"]++;
  console.log(JSON.stringify({ session: session.id, failed, status, score, reason }));
}

const matched = counts.truePositive + counts.trueNegative;
const evaluated = sessions.length - counts.errors;
const agreement = wilson(matched, evaluated);
console.log(counts);
console.log(`Agreement: ${share({ matched, evaluated })}${agreement ? `, 95% interval ${interval(agreement)}` : ""}`);
