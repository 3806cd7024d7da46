import type { Release } from "./releases.js";

export type Attributes = Record<string, string | number | string[] | undefined>;

/** The part of OpenTelemetry's tracer that the agent uses. */
export interface Tracer {
  startActiveSpan<Result>(
    name: string,
    options: { attributes: Attributes },
    work: (span: Span) => Promise<Result>,
  ): Promise<Result>;
}

export interface Span {
  setAttributes(attributes: Attributes): void;
  setStatus(status: { code: number; message: string }): void;
  end(): void;
}

export interface Message {
  role: string;
  parts: object[];
}

export interface Model {
  provider: string;
  name: string;
  complete(request: {
    prompt: string;
    messages: Message[];
    tools: object[];
    maxTokens: number;
  }): Promise<{ message: Message; finishReason: string; inputTokens: number; outputTokens: number }>;
}

export type CallTool = (name: string, input: object) => Promise<unknown>;

export function textMessage(role: string, content: string): Message;
export function textOf(message: Message): string;
export function createAgent(parts: { tracer: Tracer; model: Model; release: Release; callTool: CallTool }): {
  reply(conversation: { id: string; userId: string; messages: Message[] }): Promise<string>;
};
