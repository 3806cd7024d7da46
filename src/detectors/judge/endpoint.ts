/** One request to an OpenAI-compatible endpoint, and what each way of failing means. */
import OpenAI, { APIError } from "openai";
import type { Dispatcher } from "undici";
import { z } from "zod";
import { clientOptionsOf } from "../../runtime/openai-client.js";
import type { JudgeSettings } from "../../schemas/config/judge.js";
import { messageOf } from "../../schemas/errors.js";
import { durationMs, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../schemas/time.js";
import type { Answer } from "../../signal-store/judges/answers.js";
import type { PauseCause } from "../../signal-store/judges/limits.js";
import { reasonLine } from "../occurrences.js";
import { answerOf, Choice, errorAnswer } from "./answer.js";
import type { Usage } from "./price.js";
import type { Question } from "./question.js";

/** The session has no answer yet, through no fault of its own. */
export interface Failure {
  cause: PauseCause;
  problem: string;
  retryAfterMs?: number | undefined;
}

export type Reply = { answer: Answer } | { failure: Failure };

/** `usage` is undefined when the request may have been billed, and the endpoint did not say for how much. */
type Attempt = Reply & { usage: Usage | undefined };

const NOT_BILLED: Usage = { inputTokens: 0, outputTokens: 0 };

const Tokens = z.number().min(0);

/** OpenAI counts reasoning among the completion's tokens. xAI and Gemini count it on top, and bill it alike. */
const Billed = z
  .object({
    usage: z.object({
      prompt_tokens: Tokens,
      completion_tokens: Tokens,
      total_tokens: Tokens.nullish(),
      completion_tokens_details: z.object({ reasoning_tokens: Tokens.nullish() }).nullish(),
    }),
  })
  .transform(({ usage }): Usage => {
    const { prompt_tokens: inputTokens, completion_tokens: completion } = usage;
    const reasoning = usage.completion_tokens_details?.reasoning_tokens ?? 0;
    const apart = reasoning > completion ? reasoning : 0;
    return { inputTokens, outputTokens: Math.max(completion + apart, (usage.total_tokens ?? 0) - inputTokens) };
  });

const Completion = z.object({ choices: z.tuple([Choice], Choice) });

const Fault = z.looseObject({ code: z.unknown().optional(), message: z.string().optional() });

/** OpenRouter has sent its 200 by the time that a provider fails, so the failure is in the body. */
const LateFailure = z.union([
  z.object({ error: Fault }).transform(({ error }) => error),
  z
    .object({
      choices: z.tuple(
        [
          z
            .object({ finish_reason: z.string().nullish(), error: Fault.nullish() })
            .refine(({ finish_reason: finish, error }) => finish === "error" || error),
        ],
        z.unknown(),
      ),
    })
    .transform(({ choices: [{ error }] }) => error ?? { code: undefined, message: "The model failed part way." }),
]);

/** OpenRouter's moderation answers 403, as a key without rights does. */
const Flagged = z.object({ metadata: z.object({ reasons: z.array(z.unknown()) }) });

const OUT_OF_QUOTA = /insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded/;
const TOO_LONG = /context[ _](length|size|window)|string_above_max_length|too long|request too large/i;
const FILTERED = /content_filter|content_policy|invalid_prompt/;

function retryAfterMs(headers: Headers | undefined): number | undefined {
  const text = headers?.get("retry-after") ?? "";
  const waitMs = Number(headers?.get("retry-after-ms")) || Number(text) * SECOND_MS || Date.parse(text) - Date.now();
  return waitMs > 0 ? Math.min(Math.ceil(waitMs), HOUR_MS) : undefined;
}

function refusalOf(error: APIError, status: number, said: string): Reply {
  const kind = `${error.type} ${error.code}`;
  if (status === 402 || OUT_OF_QUOTA.test(kind)) {
    return { failure: { cause: "quota", problem: `The judge's account is out of quota: ${said}` } };
  }
  if (status === 413 || (status < 500 && TOO_LONG.test(`${kind} ${said}`))) {
    return { answer: errorAnswer(`The conversation is too long for the model. Lower judge.maxInputChars. ${said}`) };
  }
  if (FILTERED.test(kind) || Flagged.safeParse(error.error).success) {
    return { answer: errorAnswer(`The endpoint refused this conversation: ${said}`) };
  }
  if (status === 408 || status === 409 || status === 429 || status >= 500) {
    const cause = status === 429 ? "rate limit" : "outage";
    const problem = `The judge's endpoint answered ${said}`;
    return { failure: { cause, problem, retryAfterMs: retryAfterMs(error.headers) } };
  }
  const problem = `Configuration error: check the signal's model, and judge in signals.yaml. The endpoint answered ${said}`;
  return { failure: { cause: "configuration", problem } };
}

function rootCauseOf(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCauseOf(error.cause) : error;
}

/** Node's own `fetch` gives up after this long without headers, and a model on a CPU can take longer. */
const FETCH_PATIENCE_MS = 5 * MINUTE_MS;

let patientAgent: Dispatcher | undefined;

async function patientFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  const undici = await import("undici");
  patientAgent ??= new undici.Agent({ headersTimeout: 0, bodyTimeout: 0 });
  return undici.fetch(String(url), { ...init, dispatcher: patientAgent });
}

/** The model's own reply, or else what stands in for it. */
type Completed = Attempt | { choice: z.infer<typeof Choice>; usage: Usage | undefined };
type Complete = (request: Question["request"], stop?: AbortSignal) => Promise<Completed>;

/** The function that it returns never throws, and never retries: the client would wait for any Retry-After. */
export function createCompleter({ baseUrl, apiKey, timeout }: JudgeSettings): Complete {
  const timeoutMs = durationMs(timeout);
  const { host } = new URL(baseUrl);
  const client = new OpenAI({
    ...clientOptionsOf({ baseUrl, apiKey }),
    maxRetries: 0,
    timeout: timeoutMs + SECOND_MS,
    fetch: timeoutMs > FETCH_PATIENCE_MS ? patientFetch : undefined,
  });
  const withoutKey = (text: string): string => reasonLine(apiKey ? text.replaceAll(apiKey, "[key]") : text);

  return async (request, stop) => {
    // The client's own timeout ends at the reply's headers.
    const deadline = AbortSignal.timeout(timeoutMs);
    const signal = stop ? AbortSignal.any([stop, deadline]) : deadline;
    try {
      const body: unknown = await client.chat.completions.create(request, { signal });
      const usage = Billed.safeParse(body).data;
      const fault = LateFailure.safeParse(body).data;
      if (fault) {
        const status = Number(fault.code) >= 400 && Number(fault.code) < 600 ? Number(fault.code) : 502;
        const error = new APIError(status, fault, undefined, undefined);
        return { ...refusalOf(error, status, withoutKey(error.message)), usage: usage ?? NOT_BILLED };
      }
      const completion = Completion.safeParse(body);
      if (!completion.success) {
        const problem = `Configuration error: ${host} did not answer with a chat completion. Check judge.baseUrl.`;
        return { failure: { cause: "configuration", problem }, usage: NOT_BILLED };
      }
      return { choice: completion.data.choices[0], usage };
    } catch (error) {
      if (error instanceof APIError && error.status) {
        return { ...refusalOf(error, error.status, withoutKey(error.message)), usage: NOT_BILLED };
      }
      const why = deadline.aborted ? `no answer in ${timeout}` : withoutKey(messageOf(rootCauseOf(error)));
      const failure: Failure = { cause: "outage", problem: `The judge at ${host} failed: ${why}.` };
      return { failure, usage: signal.aborted ? undefined : NOT_BILLED };
    }
  };
}

/** Asks for verdicts. The function that it returns never throws. */
export function createEndpoint(settings: JudgeSettings): (question: Question, stop?: AbortSignal) => Promise<Attempt> {
  const complete = createCompleter(settings);
  return async ({ request }, stop) => {
    const reply = await complete(request, stop);
    return "choice" in reply ? { answer: answerOf(reply.choice), usage: reply.usage } : reply;
  };
}
