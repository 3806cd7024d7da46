import { createAgent, type Message, type Model, textMessage } from "../../examples/support-agent/agent.js";
import { type Release, releaseNamed } from "../../examples/support-agent/releases.js";
import { scriptedModel } from "../../examples/support-agent/scripted-model.js";
import { callShop } from "../../examples/support-agent/shop.js";
import { SECOND_MS } from "../schemas/time.js";
import { nextVisit, reactionTo } from "./customers.js";
import type { Conversation } from "./otlp-request.js";
import type { Random } from "./random.js";
import { Recorder } from "./recorder.js";

/** Real names, so that sessions have a cost. The speeds and error rates are made up, and no model is called. */
const MODELS = [
  { share: 0.55, provider: "openai", name: "gpt-4o-mini", msPerToken: 14 },
  { share: 0.2, provider: "openai", name: "gpt-4.1", msPerToken: 22 },
  { share: 0.25, provider: "anthropic", name: "claude-haiku-4-5", msPerToken: 11 },
] as const;
const MODEL_ERROR_CHANCE = 0.003;
const MODEL_ERRORS = ["429 Rate limit reached", "503 The model is overloaded", "Request timed out"] as const;

/** The scripted model, as slow and as unreliable as one behind an API. */
function hostedModel(release: Release, recorder: Recorder, random: Random): Model {
  const { provider, name, msPerToken } = random.weighted(MODELS);
  const scripted = scriptedModel(release);
  return {
    provider,
    name,
    async complete(request) {
      recorder.wait(random.between(250, 900));
      if (random.chance(MODEL_ERROR_CHANCE)) throw new Error(random.pick(MODEL_ERRORS));
      const answer = await scripted.complete(request);
      recorder.wait(answer.outputTokens * msPerToken);
      return answer;
    },
  };
}

/** One made-up customer talks to the example agent. */
export async function converse(startMs: number, releaseName: string, random: Random): Promise<Conversation> {
  const release = releaseNamed(releaseName);
  const recorder = new Recorder(startMs, random);
  const agent = createAgent({
    tracer: recorder,
    release,
    model: hostedModel(release, recorder, random),
    callTool(name, input) {
      recorder.wait(random.between(30, 400));
      return callShop(name, input);
    },
  });
  const { userId, plan, lines } = nextVisit(random);
  const id = `chat-${random.hex(10)}`;
  const messages: Message[] = [];
  const say = (line: string): Promise<string> => {
    if (messages.length > 0) recorder.wait(random.between(4 * SECOND_MS, 30 * SECOND_MS));
    messages.push(textMessage("user", line));
    return agent.reply({ id, userId, messages });
  };

  let answer = "";
  for (const line of lines) answer = await say(line);
  const { line, feedback } = reactionTo(answer, random);
  if (line) await say(line);

  const roots = recorder.spans.filter((span) => !span.parentSpanId);
  for (const root of roots) root.attributes["customer.plan"] = plan;
  if (feedback !== undefined) {
    roots.at(-1)?.events.push({
      name: "gen_ai.evaluation.result",
      attributes: { "gen_ai.evaluation.name": "user_feedback", "gen_ai.evaluation.score.value": feedback },
    });
  }
  return { release: releaseName, spans: recorder.spans };
}
