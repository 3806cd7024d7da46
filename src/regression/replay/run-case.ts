import { once } from "node:events";
import { type AgentRequest, CASE_FORMAT, type Case } from "../../schemas/case.js";
import { InputError, messageOf } from "../../schemas/errors.js";
import { type CaseRun, EVIDENCE_FORMAT, type ReplayReport } from "../../schemas/evidence.js";
import type { DatasetFile } from "../dataset.js";
import { portablePath } from "../files.js";
import { passCountOf, passesEnough } from "../pass-rate.js";
import { projectRedactor, scrubEvidence } from "../scrub.js";
import { type Agent, checkAnswer, type Driver, functionDriver } from "./agent.js";
import { AgentFailure } from "./failures.js";
import { recordedTools, type Stub } from "./recorded-tools.js";
import { type Answered, transcriptOf } from "./score.js";
import { type Check, loadChecks } from "./signals.js";

const DEFAULT_TIMEOUT_MS = 60_000;
const MAX_RUNS = 1000;
/** A longer delay overflows Node's timers. */
const MAX_TIMEOUT_MS = 24 * 3_600_000;

export interface RunOptions {
  /** The agent, as a function. Give this or `command`. */
  agent?: Agent | undefined;
  /** The agent, as a shell command. */
  command?: string | undefined;
  /** Answers the tool calls that were not recorded: a function, or a shell command. */
  stub?: Stub | string | undefined;
  /** How many times each case runs. The default is 1. */
  runs?: number | undefined;
  /** For each run of the agent. The default is a minute. */
  timeoutMs?: number | undefined;
  /** Signal files or folders. The default is `signals/`, beside the dataset's folder or else here. */
  signals?: string[] | undefined;
  /** The settings of the judge and the redactor. The default is `signals.yaml`, if there is one. */
  config?: string | undefined;
}

export type CaseResult = ReplayReport["cases"][number];

export interface CaseRunner {
  /** Never throws: whatever goes wrong is a run that did not pass. `run` counts from 1. */
  run(subject: Case, run: number): Promise<CaseRun>;
  /** Scrubbed, and ready to be written. */
  resultOf(subject: Case, runs: CaseRun[]): CaseResult;
}

export function checkRunOptions(options: RunOptions): void {
  if (Boolean(options.agent) === Boolean(options.command?.trim()))
    throw new InputError("Give the agent as either a function or a command.");
  checkLimits(options);
}

export function checkLimits({ runs = 1, timeoutMs = DEFAULT_TIMEOUT_MS }: RunOptions): void {
  if (!Number.isInteger(runs) || runs < 1 || runs > MAX_RUNS)
    throw new InputError(`runs must be from 1 to ${MAX_RUNS}.`);
  if (!(timeoutMs >= 1 && timeoutMs <= MAX_TIMEOUT_MS)) throw new InputError("The timeout must be from 1ms to 24h.");
}

async function driverOf({ agent, command = "", config }: RunOptions): Promise<Driver> {
  return agent ? functionDriver(agent) : (await import("./command.js")).commandDriver(command, config);
}

function expectedOf({ expect }: Case, { signal }: Check): string {
  const rules = [signal?.replay.expect, expect.rule].filter(Boolean);
  const text = expect.output;
  if (text !== undefined && !signal && rules.length === 0) return text;
  return [
    signal?.detector?.metric && expect.atMost !== undefined && `At most ${expect.atMost}: ${signal.detector.metric}`,
    signal?.detector && !signal.detector.metric && `No match for "${signal.name}": ${signal.definition}`,
    signal?.scope && `In scope: ${signal.scope}`,
    ...rules.map((rule) => `Holds: ${rule}`),
    text !== undefined && `Says: ${text}`,
    ...(expect.accepted ?? []).map(({ output }) => `Or, as accepted: ${output}`),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function crashOf(error: unknown, assertion: string): CaseRun {
  const known = error instanceof AgentFailure;
  const detail = known ? error.detail : error instanceof Error ? error.stack : undefined;
  const errorClass = known ? error.errorClass : "AgentCrash";
  return { status: "failed", failure: { assertion, errorClass, message: messageOf(error), detail } };
}

/** `driver` stands in for the options' agent. */
export async function createCaseRunner(
  dataset: DatasetFile,
  options: RunOptions,
  driver?: Driver,
): Promise<CaseRunner> {
  const { stub, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const redactor = projectRedactor(options.config);
  const checks = await loadChecks(dataset, options, redactor);
  const drive = driver ?? (await driverOf(options));

  async function answerOf(subject: Case, run: number, signal: AbortSignal): Promise<Answered> {
    const { id, suite, name, input } = subject;
    const filled = { ...input, tools: input.tools ?? [], toolResults: input.toolResults ?? [] };
    const request: AgentRequest = { format: CASE_FORMAT, id, suite, name, run, input: filled };
    const tools = recordedTools(
      subject,
      typeof stub === "string" ? (await import("./command.js")).commandStub(stub, signal) : stub,
      redactor,
    );
    const startMs = performance.now();
    const answer = checkAnswer(await drive(request, tools.call, signal));
    const durationMs = answer.durationMs ?? Math.round(performance.now() - startMs);
    const { toolCalls, unexplained } = await tools.settle(answer.toolCalls);
    return { ...answer, durationMs, toolCalls, unexplained };
  }

  return {
    async run(subject, run) {
      const check = checks.get(subject.id);
      if (!check) return crashOf(new Error("The case is skipped, or is not in this dataset."), subject.suite);
      const clock = new AbortController();
      const late = new AgentFailure("AgentTimeout", `The agent did not finish within ${timeoutMs} ms.`);
      const timer = setTimeout(() => clock.abort(late), timeoutMs);
      try {
        const timedOut = once(clock.signal, "abort").then(() => Promise.reject(late));
        const answer = await Promise.race([timedOut, answerOf(subject, run, clock.signal)]).finally(() =>
          clearTimeout(timer),
        );
        return await check.score(subject, answer);
      } catch (error) {
        return crashOf(error, check.signal?.id ?? subject.suite);
      }
    },
    resultOf(subject, runs) {
      const { id, suite, name, input, baseline, minPassRate, source } = subject;
      const check = checks.get(id);
      const shown = runs.findLast(({ status }) => status !== "passed") ?? runs.at(-1);
      return scrubEvidence(redactor, {
        format: EVIDENCE_FORMAT,
        caseId: id,
        suite,
        name,
        status: runs.length ? (passesEnough({ ...passCountOf(runs), minPassRate }) ? "passed" : "failed") : undefined,
        input,
        output: shown?.output,
        fingerprint: shown?.fingerprint,
        expected: check && expectedOf(subject, check),
        baseline: baseline ? transcriptOf(baseline) : undefined,
        minPassRate,
        source,
        dataset: portablePath(dataset.file),
        runs,
      });
    },
  };
}
