/**
 * An OpenAI-compatible endpoint on loopback. It is as strict as a reasoning model at OpenAI, refuses the schema keywords
 * that Anthropic does, and has Azure's route for a deployment beside the usual one.
 */
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { z } from "zod";

export const JUDGE_KEY = "sk-test-judge-key";
export const JUDGE_USAGE = { prompt_tokens: 1000, completion_tokens: 100 };

export interface JudgeRequest {
  body: z.infer<typeof Request>;
  system: string;
  user: string;
  /** The lines of the session to judge, without the examples. */
  conversation: string;
}

/** `drop` cuts the connection, and `stall` sends headers and then nothing. */
export type JudgeReply = { status: number; body: unknown; headers?: Record<string, string> } | "drop" | "stall";

export const completion = (message: object, finish_reason = "stop"): JudgeReply => ({
  status: 200,
  body: {
    object: "chat.completion",
    choices: [{ index: 0, finish_reason, message: { role: "assistant", content: null, refusal: null, ...message } }],
    usage: JUDGE_USAGE,
  },
});

export const verdict = (match: boolean, fields: object = {}) =>
  completion({ content: JSON.stringify({ reason: "Seen.", step: null, match, score: match ? 0.9 : 0.1, ...fields }) });

export const apiError = (status: number, error: object, headers?: Record<string, string>): JudgeReply => ({
  status,
  headers,
  body: { error: { message: "It failed.", type: "invalid_request_error", param: null, code: null, ...error } },
});

const StrictSchema = z
  .strictObject({
    type: z.literal("object"),
    properties: z.record(
      z.string(),
      z.strictObject({
        type: z.unknown().refine((type) => type && type !== "object"),
        description: z.string().optional(),
      }),
    ),
    required: z.array(z.string()),
    additionalProperties: z.literal(false),
  })
  .refine(({ properties, required }) => Object.keys(properties).every((name) => required.includes(name)));

const Request = z.strictObject({
  model: z.string(),
  messages: z.array(
    z.strictObject({
      role: z.enum(["system", "user", "assistant"]),
      content: z.string().refine((s) => s.isWellFormed()),
    }),
  ),
  response_format: z.strictObject({
    type: z.literal("json_schema"),
    json_schema: z.strictObject({ name: z.string().regex(/^[\w-]+$/), strict: z.literal(true), schema: StrictSchema }),
  }),
  max_completion_tokens: z.int().optional(),
  temperature: z.literal(1, "Unsupported value: 'temperature' supports only the default (1).").optional(),
});

/** By default it matches a conversation that holds the word "RUDE". Set `answer` to change that. */
export async function startMockJudge() {
  const byKeyword = ({ conversation }: JudgeRequest): JudgeReply | Promise<JudgeReply> =>
    verdict(conversation.includes("RUDE"));
  const mock = { requests: [] as JudgeRequest[], inFlight: 0, mostInFlight: 0, answer: byKeyword };

  async function reply({ url: path, headers }: IncomingMessage, json: string): Promise<JudgeReply> {
    const { authorization } = headers;
    const isAzure = /^\/openai\/deployments\/[\w-]+\/chat\/completions\?api-version=[\w-]+$/.test(path ?? "");
    if (!isAzure && path !== "/v1/chat/completions") return apiError(404, { message: `Invalid URL (POST ${path})` });
    if (isAzure ? headers["api-key"] !== JUDGE_KEY : authorization !== `Bearer ${JUDGE_KEY}`) {
      return apiError(401, { code: "invalid_api_key", message: `Incorrect API key: ${authorization?.slice(7)}` });
    }
    const { data: body, error } = Request.safeParse(JSON.parse(json));
    if (error) return apiError(400, { code: "unsupported_value", message: error.issues[0]?.message });
    const [system = "", user = ""] = body.messages.map((message) => message.content);
    const conversation = user.split("The conversation to judge:\n").at(-1)!.split("\n\n")[0]!;
    mock.requests.push({ body, system, user, conversation });
    mock.mostInFlight = Math.max(mock.mostInFlight, ++mock.inFlight);
    try {
      return await mock.answer({ body, system, user, conversation });
    } finally {
      mock.inFlight--;
    }
  }

  const server = createServer(async (request, response) => {
    const json = await text(request).catch(() => null);
    const answer = json === null ? "drop" : await reply(request, json);
    const type = { "content-type": "application/json" };
    if (answer === "drop") request.socket.destroy();
    else if (answer === "stall") response.writeHead(200, type).write("{");
    else response.writeHead(answer.status, { ...type, ...answer.headers }).end(JSON.stringify(answer.body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(mock, {
    /** The `judge` section of a config that reaches it. */
    settings: { baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, apiKey: JUDGE_KEY },
    reset: () => void Object.assign(mock, { requests: [], mostInFlight: 0, answer: byKeyword }),
    async close() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  });
}

export type MockJudge = Awaited<ReturnType<typeof startMockJudge>>;
