/**
 * `signals engine`: replay for a test runner in another language, which runs the agent in its own process.
 *
 * The runner writes one JSON request to a line, and gets one reply with the same `id` and a `result` or an `error`.
 *
 * - `open` reads a dataset, checks it, and lists its cases.
 * - `begin` starts a run of a case, and gives what the agent may see.
 * - `tool` answers one of the agent's tool calls from the recordings.
 * - `end` takes the agent's answer and its OTLP exports, or its crash, and scores the run.
 * - `result` gives the evidence of a case's runs since the last `result`, and a complaint if the case failed.
 *
 * Before a reply, the engine may ask about a call that is `unrecorded`. The runner's next line is then a `stub`.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { type AgentRequest, type Case, ToolReply } from "../../schemas/case.js";
import { InputError, messageOf } from "../../schemas/errors.js";
import type { CaseRun } from "../../schemas/evidence.js";
import { parseExactJson } from "../../text/exact-json.js";
import { readDataset } from "../dataset.js";
import { checked } from "../files.js";
import { type Driver, type Exchange, errorOf } from "./agent.js";
import { AgentFailure, complaintOf } from "./failures.js";
import type { StubCall } from "./recorded-tools.js";
import { type CaseRunner, checkLimits, createCaseRunner } from "./run-case.js";
import { answerFrom, createSpanReader, type SpanReader } from "./spans.js";

const ofCase = { dataset: z.int(), caseId: z.string() };
const exported = z.string().transform((text) => Buffer.from(text, "base64"));
const Request = z.discriminatedUnion("action", [
  z.object({
    action: z.literal("open"),
    file: z.string(),
    runs: z.number(),
    timeoutMs: z.number(),
    signals: z.array(z.string()).nullable(),
    config: z.string().nullable(),
  }),
  z.object({ action: z.literal("begin"), ...ofCase }),
  z.object({ action: z.literal("tool"), run: z.int(), name: z.string(), arguments: z.unknown() }),
  z.object({
    action: z.literal("end"),
    run: z.int(),
    answer: z.unknown().optional(),
    crash: z.object({ message: z.string(), detail: z.string() }).optional(),
    traces: exported,
    logs: exported,
  }),
  z.object({ action: z.literal("result"), ...ofCase }),
]);
type Request = z.infer<typeof Request>;
type Asked<Action> = Extract<Request, { action: Action }>;

const StubLine = z.object({ action: z.literal("stub"), reply: ToolReply.nullable() });

interface Opened {
  runner: CaseRunner;
  spans: SpanReader;
  cases: Map<string, { subject: Case; runs: CaseRun[] }>;
}

/** A run whose agent is at work. */
interface Running {
  request: AgentRequest;
  exchange: Exchange;
  finish(answer: () => unknown): void;
}

class Engine {
  readonly #datasets: Opened[] = [];
  #runCount = 0;
  #current: (Running & { spans: SpanReader; scored: Promise<void> }) | undefined;
  #onStart: (running: Running) => void = () => {};

  constructor(private readonly askStub: (call: StubCall) => Promise<ToolReply | undefined>) {}

  async open({ file, runs, timeoutMs, ...given }: Asked<"open">): Promise<object> {
    checkLimits({ runs, timeoutMs });
    const dataset = readDataset(file);
    if (dataset.cases.length === 0) throw new InputError(`${file} has no case. \`signals promote\` adds some.`);
    const [signals, config] = [given.signals ?? undefined, given.config ?? undefined];
    const drive: Driver = async (request, exchange) =>
      (await new Promise<() => unknown>((finish) => this.#onStart({ request, exchange, finish })))();
    const runner = await createCaseRunner(dataset, { timeoutMs, signals, config, stub: this.askStub }, drive);
    const cases = new Map(dataset.cases.map((subject) => [subject.id, { subject, runs: [] }]));
    const place = this.#datasets.push({ runner, spans: createSpanReader(config), cases }) - 1;
    return { dataset: place, cases: dataset.cases.map(({ id, name, skip }) => ({ id, name, skip })) };
  }

  #find({ dataset, caseId }: Asked<"begin" | "result">): Opened & { subject: Case; runs: CaseRun[] } {
    const opened = this.#datasets[dataset];
    const found = opened?.cases.get(caseId);
    if (!opened || !found) throw new InputError(`No open dataset has the case ${caseId}.`);
    return { ...opened, ...found };
  }

  async begin(asked: Asked<"begin">): Promise<object> {
    // The runner left the last test midway, as it does at a skip or at its own time limit.
    if (this.#current) {
      this.#current.finish(() => Promise.reject(new Error("The test was left.")));
      await this.#current.scored;
      for (const { cases } of this.#datasets) for (const { runs } of cases.values()) runs.length = 0;
    }
    const { runner, spans, subject, runs } = this.#find(asked);
    const started = new Promise<Running>((resolve) => {
      this.#onStart = resolve;
    });
    const scored = runner.run(subject, runs.length + 1).then((run) => void runs.push(run));
    const running = await Promise.race([started, scored]);
    if (!running) throw new InputError(complaintOf(runs.splice(0)).text);
    this.#current = { ...running, spans, scored };
    return { run: ++this.#runCount, request: running.request };
  }

  #running(run: number): Running & { spans: SpanReader; scored: Promise<void> } {
    if (!this.#current || run !== this.#runCount) throw new InputError("This run of the case has ended.");
    return this.#current;
  }

  async tool(asked: Asked<"tool">): Promise<object> {
    const call = await this.#running(asked.run).exchange(asked.name, asked.arguments ?? undefined);
    return { result: call.result, error: errorOf(call) };
  }

  async end({ run, answer, crash, traces, logs }: Asked<"end">): Promise<object> {
    const { request, finish, spans, scored } = this.#running(run);
    // The runner stops an agent at the time limit too. A timer that is due goes first, so that this is a timeout.
    if (crash) await sleep(1);
    finish(() => {
      if (crash) throw new AgentFailure("AgentCrash", crash.message, crash.detail);
      const batches = [spans.collect("traces", "protobuf", traces), spans.collect("logs", "protobuf", logs)];
      return { ...answerFrom(batches, request, spans.settings), ...Object(answer) };
    });
    await scored;
    this.#current = undefined;
    return {};
  }

  result(asked: Asked<"result">): object {
    const { runner, subject, runs } = this.#find(asked);
    const evidence = runner.resultOf(subject, runs.splice(0));
    const { errorClass, text } = complaintOf(evidence.runs);
    return { evidence, complaint: evidence.status === "passed" ? undefined : `${errorClass}: ${text}` };
  }

  answer(request: Request): Promise<object> | object {
    switch (request.action) {
      case "open":
        return this.open(request);
      case "begin":
        return this.begin(request);
      case "tool":
        return this.tool(request);
      case "end":
        return this.end(request);
      case "result":
        return this.result(request);
    }
  }
}

export async function serveEngine(input: AsyncIterable<string>, write: (line: string) => void): Promise<void> {
  const lines = input[Symbol.asyncIterator]();
  const early: unknown[] = [];
  let id: unknown;
  async function next(): Promise<unknown> {
    const { done, value } = await lines.next();
    return done ? undefined : parseExactJson(value);
  }
  const engine = new Engine(async (unrecorded) => {
    write(JSON.stringify({ id, unrecorded }));
    const line = await next();
    const stub = StubLine.safeParse(line);
    if (!stub.success) early.push(line);
    return stub.data?.reply ?? undefined;
  });
  for (let line = await next(); line !== undefined; line = early.length ? early.shift() : await next()) {
    id = Object(line).id;
    try {
      write(JSON.stringify({ id, result: await engine.answer(checked(Request, line, "The request")) }));
    } catch (error) {
      write(JSON.stringify({ id, error: messageOf(error) }));
    }
  }
}
