/** What replay asks of an agent, and how it reads the answer. */
import { z } from "zod";
import { AgentAnswer, type AgentRequest, type ToolExchange } from "../../schemas/case.js";
import { AgentFailure } from "./failures.js";
import { isAnswered } from "./recorded-tools.js";

export interface AgentContext {
  /** Gives the recorded result, or the stub's. Throws the recorded error, or one that says that there is no answer. */
  callTool(name: string, input?: unknown): Promise<unknown>;
  /** Aborted when the time is up. */
  signal: AbortSignal;
}

/** The agent under test. Calls that go through `callTool` need not be reported, so its last text is enough. */
export type Agent = (
  request: AgentRequest,
  context: AgentContext,
) => string | AgentAnswer | Promise<string | AgentAnswer>;

export type Exchange = (name: string, input: unknown) => Promise<ToolExchange>;

/** One way to reach an agent. What it gives has not been checked yet. */
export type Driver = (request: AgentRequest, exchange: Exchange, signal: AbortSignal) => Promise<unknown>;

export const errorOf = (call: ToolExchange): string | undefined =>
  isAnswered(call) ? (call.error ?? undefined) : `No result of ${call.name} is recorded for these arguments.`;

export function functionDriver(agent: Agent): Driver {
  return async (request, exchange, signal) => {
    async function callTool(name: string, input?: unknown): Promise<unknown> {
      const call = await exchange(name, input);
      const error = errorOf(call);
      if (error) throw new Error(error);
      return call.result;
    }
    const answer = await agent(structuredClone(request), { callTool, signal });
    return typeof answer === "string" ? { output: answer } : (answer ?? {});
  };
}

const FIELDS = new Map(Object.keys(AgentAnswer.shape).map((field) => [field.toLowerCase(), field]));

export function checkAnswer(given: unknown): AgentAnswer {
  const result = AgentAnswer.safeParse(given);
  if (!result.success) {
    const [first] = z.prettifyError(result.error).replace(/^✖ /, "").replace("\n  → ", " ").split("\n");
    throw new AgentFailure("BadAnswer", `The answer has the wrong shape: ${first}`);
  }
  // Ignoring tool_calls would hide the calls from the detector, and the case could pass.
  for (const key of Object.keys(Object(given))) {
    const meant = FIELDS.get(key.replaceAll("_", "").toLowerCase());
    if (meant && meant !== key)
      throw new AgentFailure("BadAnswer", `The answer has ${key}, which must be spelt ${meant}.`);
  }
  return result.data;
}
