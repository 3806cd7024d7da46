import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { createRedactor } from "../../src/collector/redaction/redactor.js";
import { mergeIntoDataset, readDataset } from "../../src/regression/dataset.js";
import type { Agent } from "../../src/regression/replay/agent.js";
import { type ReplayOptions, replay } from "../../src/regression/replay/replay.js";
import { RedactionSettings } from "../../src/schemas/config/privacy.js";
import { startMockJudge } from "../support/mock-judge.js";
import { otlp, turn } from "../support/traffic.js";
import { createProject, jsonLines } from "./project.js";

const SIGNAL = {
  id: "wrong-total",
  name: "Pays the wrong total",
  definition: "The payment does not match the price.",
  scope: 'toolCalls.exists(t, t.name == "pay")',
  detector: { rule: 'toolCalls.filter(t, t.error.contains("does not add up"))' },
};
const WRONG = { name: "pay", arguments: { order: 7, usd: 299 }, error: "299 does not add up to 375" };
const RIGHT = { name: "pay", arguments: { order: 7, usd: 375 }, result: { paid: true } };
const CASE = {
  name: "pays for order 7",
  input: { messages: [{ role: "user", content: "Pay for order 7" }], toolResults: [WRONG, RIGHT] },
  baseline: { output: "That failed.", toolCalls: [WRONG] },
};
const DATASET = "datasets/wrong-total.jsonl";

const shop = (cases: object[] = [CASE], signal: object = SIGNAL) =>
  createProject({ "signals/one.yaml": signal, [DATASET]: jsonLines(...cases) });

async function runsOf(options: Partial<ReplayOptions>, project = shop()) {
  const files = { report: project.path("replay.json"), evidence: project.path("evidence") };
  return (await replay({ datasets: [project.path(DATASET)], ...files, ...options })).cases[0]!.runs;
}

async function outcomeOf(options: Partial<ReplayOptions>, project = shop()) {
  const { status, failure } = (await runsOf(options, project))[0]!;
  return failure ? `${status} ${failure.errorClass}` : status;
}

const pays =
  (usd: number, output = "Done."): Agent =>
  (_, { callTool }) =>
    callTool("pay", { usd, order: 7 }).then(
      () => output,
      () => output,
    );

describe("an agent that is a function", () => {
  it.each<[string, Agent, string]>([
    ["is mended", pays(375), "passed"],
    ["repeats the fault", pays(299), "failed DetectorMatch"],
    ["says nothing", pays(375, " "), "failed NoAnswer"],
    ["never reaches the tool", () => "All done!", "inconclusive OutOfScope"],
    ["crashes", () => Promise.reject(new TypeError("no model")), "failed AgentCrash"],
    ["makes a call that was not recorded", pays(1), "inconclusive UnansweredToolCall"],
    [
      "lists a call for replay to answer",
      () => ({ output: "Hm.", toolCalls: [{ name: "pay", arguments: '{"usd": 299, "order": 7}' }] }),
      "failed DetectorMatch",
    ],
    [
      "fails an unrecorded call itself",
      () => ({ output: "Hm.", toolCalls: [{ name: "pay", arguments: {}, error: "no recording" }] }),
      "inconclusive UnansweredToolCall",
    ],
    [
      "leaves a failed call out of its answer",
      async (request, context) => ({ output: String(await pays(299)(request, context)), toolCalls: [RIGHT] }),
      "failed DetectorMatch",
    ],
    ["misspells a field", () => ({ output: "Done.", tool_calls: [WRONG] }), "failed BadAnswer"],
  ])("that %s", async (_, agent, outcome) => {
    expect(await outcomeOf({ agent })).toBe(outcome);
  });

  it("is cut off at its time limit, and told so", async () => {
    let given: AbortSignal | undefined;
    const agent: Agent = (_, { signal }) =>
      new Promise(() => {
        given = signal;
      });
    expect(await outcomeOf({ agent, timeoutMs: 20 })).toBe("failed AgentTimeout");
    expect(given?.aborted).toBe(true);
  });

  it("sends only unrecorded calls to the stub", async () => {
    const asked: unknown[] = [];
    const stub = (call: { arguments: unknown }) => ({ result: asked.push(call.arguments) });
    expect(await outcomeOf({ agent: pays(375), stub })).toBe("passed");
    expect(await outcomeOf({ agent: pays(1), stub })).toBe("passed");
    expect(asked).toEqual([{ order: 7, usd: 1 }]);
  });

  it("gets equal calls' recordings in order, afresh in each run, and never the baseline", async () => {
    const toolResults = [1, 2].map((result) => ({ name: "poll", result }));
    const project = shop([
      { ...CASE, suite: "polls", input: { ...CASE.input, toolResults }, expect: { output: "122" } },
    ]);
    const agent: Agent = async (request, { callTool }) =>
      "baseline" in request || "expect" in request
        ? "cheated"
        : `${await callTool("poll")}${await callTool("poll", {})}${await callTool("poll")}`;
    expect((await runsOf({ agent, runs: 2 }, project)).map(({ status }) => status)).toEqual(["passed", "passed"]);
  });

  it("runs no more at once than it is told", async () => {
    const active = { now: 0, most: 0 };
    const agent = async () => {
      active.most = Math.max(active.most, ++active.now);
      await sleep(5);
      return String(active.now--);
    };
    expect(await runsOf({ agent, runs: 7, concurrency: 2 })).toHaveLength(7);
    expect(active.most).toBe(2);
  });

  it("is scored on its new steps, and not on the history", async () => {
    const messages = [
      ...CASE.input.messages,
      { role: "assistant", content: "", toolCalls: [WRONG] },
      { role: "user", content: "Again" },
    ];
    const project = shop([{ ...CASE, input: { ...CASE.input, messages } }]);
    expect(await outcomeOf({ agent: pays(375) }, project)).toBe("passed");
    expect(await outcomeOf({ agent: () => "Done." }, project)).toBe("inconclusive OutOfScope");
  });

  it("must meet the signal's replay.expect and the case's own rule", async () => {
    const project = shop([{ ...CASE, expect: { rule: 'output.contains("375")' } }], {
      ...SIGNAL,
      replay: { expect: 'output.contains("paid")' },
    });
    for (const output of ["paid", "375"])
      expect(await outcomeOf({ agent: pays(375, output) }, project)).toBe("failed ExpectationFailed");
    expect(await outcomeOf({ agent: pays(375, "paid 375") }, project)).toBe("passed");
  });

  it("meets expectations by what it really said, while the detector compares pseudonyms", async () => {
    const address = "help@shop-mail.com";
    const agent = () => `Write to ${address}`;
    const input = { messages: [{ role: "user", content: `Write to ${address}` }] };
    const expecting = (expect: object) => shop([{ name: "n", suite: "own", input, expect }]);
    expect(await outcomeOf({ agent }, expecting({ output: agent() }))).toBe("passed");
    const project = expecting({ rule: `!output.contains("${address}")` });
    expect(await outcomeOf({ agent }, project)).toBe("failed ExpectationFailed");
    expect(project.read("replay.json")).not.toContain(address);

    const rule = 'output == messages[0].text && output.contains("redacted")';
    const parrot = shop([{ name: "n", input }], { ...SIGNAL, scope: undefined, detector: { rule } });
    expect(await outcomeOf({ agent }, parrot)).toBe("failed DetectorMatch");
  });

  it("gets the recording of a call whose argument was redacted with the project's key", async () => {
    const redaction = RedactionSettings.parse({});
    const key = "a key that only tests use";
    const to = createRedactor({ ...redaction, key }).text("desk@shop-mail.com");
    const project = shop([{ ...CASE, input: { ...CASE.input, toolResults: [{ ...RIGHT, arguments: { to } }] } }]);
    project.write("signals.yaml", { redaction: { key } });
    const agent: Agent = (_, { callTool }) => callTool("pay", { to: "desk@shop-mail.com" }).then(() => "Done.");
    expect(await outcomeOf({ agent, config: project.path("signals.yaml") }, project)).toBe("passed");
  });

  it("is scored by a judge whatever its sample, which sees only scrubbed text", async () => {
    const judge = await startMockJudge();
    onTestFinished(judge.close);
    const project = shop([CASE], { ...SIGNAL, detector: { judge: { rubric: "Is it rude?", sample: 0.0001 } } });
    project.write("signals.yaml", { judge: judge.settings });
    const config = project.path("signals.yaml");
    expect(await outcomeOf({ agent: pays(375, "RUDE to pat@shop-mail.com"), config }, project)).toBe(
      "failed DetectorMatch",
    );
    expect(JSON.stringify(judge.requests) + project.read("replay.json")).not.toContain("pat@shop-mail.com");
    expect(await outcomeOf({ agent: pays(375), config }, project)).toBe("passed");
    judge.answer = () => ({ status: 401, body: {} });
    expect(await outcomeOf({ agent: pays(375), config }, project)).toBe("inconclusive DetectorError");
  });
});

describe("an agent that is a command", () => {
  const node = (project: ReturnType<typeof shop>, source: string, name = "agent.js") => {
    project.write(name, source);
    return `"${process.execPath}" "${project.path(name)}"`;
  };
  const answer = JSON.stringify({ output: "Done.", toolCalls: [{ name: "pay", arguments: RIGHT.arguments }] });

  it.each([
    [
      "logs, then prints its answer",
      `console.log("starting", { a: 1 }); console.log(JSON.stringify(${answer}, null, 2))`,
      "passed",
    ],
    ["prints nothing", "", "inconclusive OutOfScope"],
    ["prints only text", 'console.log("Done.")', "failed BadAnswer"],
    [
      "answers well and then crashes",
      `console.log(JSON.stringify(${answer})); throw new Error("late")`,
      "failed AgentCrash",
    ],
    [
      "prints without end",
      'const more = () => process.stdout.write("x".repeat(1e6), more); more()',
      "failed BadAnswer",
    ],
  ])("that %s", async (_, source, outcome) => {
    const project = shop();
    expect(await outcomeOf({ command: node(project, source) }, project)).toBe(outcome);
  });

  it("is read from its spans, also when a tool runs before the model is asked", async () => {
    const project = shop();
    const [chat, tool] = turn({ session: null, atMs: Date.now() - 1000, tools: [WRONG.error] });
    const attributes = {
      ...tool!.attributes,
      "gen_ai.tool.name": "pay",
      "gen_ai.tool.call.arguments": JSON.stringify(WRONG.arguments),
    };
    const early = {
      ...tool!,
      attributes,
      traceId: "a".repeat(32),
      startMs: chat!.startMs - 9,
      endMs: chat!.startMs - 5,
    };
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: otlp([early, chat!]) };
    const command = node(
      project,
      `await fetch(process.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, ${JSON.stringify(request)})`,
    );
    expect(await outcomeOf({ command }, project)).toBe("failed DetectorMatch");
  });

  it("is stopped at its time limit", async () => {
    const project = shop();
    expect(await outcomeOf({ command: node(project, "setTimeout(() => {}, 600_000)"), timeoutMs: 300 }, project)).toBe(
      "failed AgentTimeout",
    );
  });

  it("asks a stub that is a command", async () => {
    const project = shop();
    const command = node(
      project,
      'console.log(JSON.stringify({ output: "Done.", toolCalls: [{ name: "pay", arguments: {} }] }))',
    );
    const stub = (source: string) => node(project, source, "stub.js");
    expect(await outcomeOf({ command, stub: stub("console.log('{\"result\": 1}')") }, project)).toBe("passed");
    expect(await outcomeOf({ command, stub: stub("") }, project)).toBe("inconclusive UnansweredToolCall");
  });

  it("passes once its variation is accepted, and the other lines stay as they were", async () => {
    const other = `{ "name": "later", "skip": "not yet", "input": { "messages": [] } }\n`;
    const project = createProject({ "signals/one.yaml": SIGNAL, [DATASET]: jsonLines(CASE) + other });
    const args = [
      "replay",
      "datasets",
      "--command",
      node(project, 'console.log(\'{"output": "Please pay at the desk."}\')'),
    ];
    expect(await project.signals(args)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("0 passed, 1 inconclusive, 1 skipped"),
    });
    const { groups } = await project.build();
    await project.signals([
      "queue",
      "dispose",
      groups[0]!.signature,
      "acceptable-variation",
      "--reason",
      "The desk takes it now.",
    ]);
    expect(project.read(DATASET).endsWith(other)).toBe(true);
    expect((await project.signals(args)).code).toBe(0);
  });
});

describe("a dataset", () => {
  it.each([
    ["broken JSON", `${jsonLines(CASE)}{"name": `, /jsonl:2 is not JSON/],
    ["a misspelt key", jsonLines({ ...CASE, expct: {} }), /jsonl:1: .*expct/],
    ["a repeated case", jsonLines(CASE, CASE), /jsonl:2: line 1 has the same case id/],
    ["a JSON list", JSON.stringify([CASE], null, 2), /one whole case on each line/],
    ["no case", "\n", /no case to replay/],
    ["a case that nothing can fail", jsonLines({ ...CASE, suite: "other" }), /nothing can fail/],
    ["an unknown signal", jsonLines({ ...CASE, source: { signal: "gone" } }), /no signal file has the id "gone"/],
    ["a bad rule", jsonLines({ ...CASE, expect: { rule: "outptu == 1" } }), /expect.rule of "pays for order 7"/],
  ])("with %s is refused, and leaves no old report behind", async (_, text, message) => {
    const project = createProject({ "signals/one.yaml": SIGNAL, [DATASET]: text, "replay.json": "{}" });
    await expect(runsOf({ agent: pays(375) }, project)).rejects.toThrow(message);
    expect(existsSync(project.path("replay.json"))).toBe(false);
  });

  it("reads the same with a byte order mark, CRLF and blank lines, and keeps local edits in a merge", () => {
    const project = shop([CASE, { ...CASE, name: "second" }]);
    const file = project.path(DATASET);
    const clean = readDataset(file);
    project.write(DATASET, `\ufeff\r\n${project.read(DATASET).replaceAll("\n", "\r\n\r\n")}`);
    expect(readDataset(file)).toEqual(clean);

    project.write(DATASET, project.read(DATASET).replaceAll('"user"', '"User "'));
    expect(readDataset(file).cases[0]?.input).toEqual(clean.cases[0]?.input);

    const edited = JSON.stringify({ ...clean.cases[0], name: "renamed", minPassRate: 0.8 });
    project.write(DATASET, edited);
    expect(mergeIntoDataset(file, clean.cases)).toMatchObject({ added: 1, total: 2 });
    expect(project.read(DATASET).split("\n")[0]).toBe(edited);
  });
});
