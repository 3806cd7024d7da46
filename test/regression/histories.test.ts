/** What the gate does over several CI runs and reviews. */
import { cpSync, rmSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { readDataset } from "../../src/regression/dataset.js";
import { noveltyOf } from "../../src/regression/queue/wording.js";
import { caseId } from "../../src/schemas/case-id.js";
import { failureSignature } from "../../src/text/signature.js";
import { ciIn, createProject, jsonLines, type Project, vitestReport } from "./project.js";

const [ORIGINAL, VARIATION, BROKEN] = [
  "You can return it within 30 days.",
  "You have 30 days to return it.",
  "No returns, ever. Go away.",
];
const DATASET = "datasets/returns.jsonl";
const asking = (name: string, fields: object = {}) => ({
  name,
  input: { messages: [{ role: "user", content: name }] },
  ...fields,
});
const expectIn = (project: Project) => readDataset(project.path(DATASET)).cases[0]!.expect;

const SIGNAL = {
  id: "returns",
  name: "Is not the policy",
  definition: "It is not.",
  detector: { rule: `output != "${ORIGINAL}"` },
};
const PROJECTS = {
  "an expected text": () => createProject({ [DATASET]: jsonLines(asking("tent", { expect: { output: ORIGINAL } })) }),
  "a rule": () =>
    createProject({ [DATASET]: jsonLines(asking("tent", { expect: { rule: "output.contains('within')" } })) }),
  "a detector": () => createProject({ [DATASET]: jsonLines(asking("tent")), "signals/returns.yaml": SIGNAL }),
};

describe.each(Object.entries(PROJECTS))("an acceptable variation of %s", (_, create) => {
  it("covers the answer that was reviewed, and no other", async () => {
    const ci = ciIn(create());
    await ci.replay(() => VARIATION);
    await ci.disposeAll("acceptable-variation");
    expect(ci.blockers()).toEqual([]);
    expect((await ci.replay(() => VARIATION)).summary.passed).toBe(1);
    await ci.replay(() => BROKEN);
    expect(ci.verdict().blockers).toMatchObject([
      { kind: "uncovered", why: expect.stringContaining("Review it again") },
    ]);
  });

  it.each([false, true])("is undone by a correction (after another run: %s)", async (runsBetween) => {
    const project = create();
    const [ci, before] = [ciIn(project), expectIn(project)];
    const { signature } = (await ci.replay(() => VARIATION)).groups[0]!;
    for (let again = 0; again < 2; again++) await ci.dispose(signature, "acceptable-variation");
    if (runsBetween) await ci.replay(() => VARIATION);
    await ci.dispose(signature.slice(0, 8), "real-regression");
    expect(expectIn(project)).toEqual(before);
    await ci.replay(() => VARIATION);
    expect(ci.blockers()).toEqual(["regression"]);
    await ci.replay(() => ORIGINAL);
    expect(ci.blockers()).toEqual([]);
  });

  it("from 0.1.0 asks for a new review, and can be corrected", async () => {
    const project = create();
    const [ci, before] = [ciIn(project), expectIn(project)];
    const [failed] = (await ci.replay(() => VARIATION)).cases;
    await ci.disposeAll("acceptable-variation");
    const {
      answers: _,
      signatureVersion: __,
      ...entry
    } = JSON.parse(project.read("dispositions.json")).dispositions[0];
    project.write("dispositions.json", {
      format: 1,
      dispositions: [{ ...entry, signature: failureSignature(failed!.failure!) }],
    });
    expect(ci.verdict().blockers).toMatchObject([{ why: expect.stringContaining("holds no answer") }]);
    await ci.disposeAll("real-regression");
    expect([expectIn(project), JSON.parse(project.read("dispositions.json")).dispositions.length]).toEqual([before, 1]);
  });
});

describe("an acceptable variation with no dataset", () => {
  async function blockersAfter(...runs: [message: string, output?: string][]) {
    const project = createProject();
    const ci = ciIn(project);
    const blockers = [];
    for (const [index, [message, output]] of runs.entries()) {
      project.write("report.json", { ...vitestReport({ a: `AssertionError: ${message}` }), startTime: index });
      project.write(".artifacts/evidence/a.json", { suite: "prompts.test.ts", name: "a", output });
      ci.build(["report.json"]);
      if (index === 0) await ci.disposeAll("acceptable-variation");
      blockers.push(ci.blockers().join());
    }
    return blockers;
  }

  it("covers the recorded output, also one that is scrubbed with no key", async () => {
    const said = (address: string): [string, string] => [
      "expected false to be true",
      `Write to ${address}@shop-mail.com`,
    ];
    expect(await blockersAfter(said("help"), said("help"), said("other"))).toEqual(["", "", "uncovered"]);
  });

  it("covers the answer that the message quotes whole", async () => {
    const said = (text: string): [string] => [`expected '${text}' to contain 'within'`];
    expect(await blockersAfter(said(VARIATION), said(VARIATION), said(BROKEN))).toEqual(["", "", "uncovered"]);
  });

  it.each(["expected false to be true", "expected 'You have 30 da…' to contain 'within'"])(
    "covers one run only of: %s",
    async (message) => {
      expect(await blockersAfter([message], [message])).toEqual(["", "uncovered"]);
    },
  );
});

describe("groups", () => {
  it("part different rules, which one disposition of 0.1.0 still covers", async () => {
    const rules = ["output.contains('30 days')", "output.contains('warranty')"];
    const cases = rules.map((rule) => asking(rule, { expect: { rule } }));
    const project = createProject({ [DATASET]: jsonLines(...cases) });
    const ci = ciIn(project);
    const queue = await ci.replay(() => BROKEN);
    expect(queue.groups.map(({ message }) => message).sort()).toEqual(rules);
    await ci.dispose(queue.groups[0]!.signature, "bad-test");
    expect(ci.blockers()).toEqual(["undisposed"]);

    const signature = failureSignature({ assertion: "returns", errorClass: "ExpectationFailed", message: rules[0]! });
    const caseIds = cases.map(({ name, input }) => caseId("returns", name, input));
    const released = {
      signature,
      failure: "",
      disposition: "bad-test",
      reason: "r",
      reviewer: "r",
      date: "2026-01-01",
      caseIds,
    };
    project.write("dispositions.json", { format: 1, dispositions: [released] });
    expect(ci.blockers()).toEqual([]);
    await ci.dispose(queue.groups[0]!.signature, "real-regression");
    expect(ci.blockers()).toEqual(["regression"]);
  });

  it("are new by their cause, and a rare cause does not hide behind a common one", async () => {
    const project = createProject();
    const ci = ciIn(project);
    const run = (...reports: Record<string, string | null>[]) => {
      for (const [index, tests] of reports.entries()) project.write(`${index}.json`, vitestReport(tests));
      return ci
        .build(reports.map((_, index) => `${index}.json`))
        .groups.map((group) => `${group.message}: ${noveltyOf(group)}`);
    };
    const old = { a: "old", b: "old", c: "old", d: "old" };
    run({ ...old, d: null, e: "old" });
    expect(run({ ...old, e: "TypeError: no text" })).toEqual(["no text: new", "old: 1 new case of 4"]);
    await ci.disposeAll("bad-test");
    expect(run(old, old, { ...old, a: "RangeError: rare" })).toEqual(["rare: new", "old: persistent"]);
    expect(ci.blockers()).toEqual(["undisposed"]);
  });
});

describe("the commands", () => {
  const GREEN = vitestReport({ a: null });

  it.each<[string, Record<string, string>, string[]]>([
    ["half an evidence file", { ".artifacts/evidence/a.json": '{"suite": "' }, []],
    ["an empty --previous", { "main.json": "" }, ["--previous", "main.json"]],
    ["broken settings", { "signals.yaml": "redaction: [" }, []],
    ["an empty exit code", {}, ["--exit-code", ""]],
    ["half a report", { "report.json": "{" }, []],
  ])("leave no green queue behind after %s", async (_, files, args) => {
    const project = createProject({ "report.json": GREEN });
    const ci = ciIn(project);
    ci.build(["report.json"]);
    expect(ci.blockers()).toEqual([]);
    for (const [name, text] of Object.entries(files)) project.write(name, text);
    expect((await project.signals(["queue", "build", "--report", "report.json", ...args])).code).toBe(2);
    expect(ci.blockers()).toContain("run");

    for (const name of Object.keys(files)) rmSync(project.path(name));
    project.write("report.json", GREEN);
    expect([ci.build(["report.json"]).cases[0]?.previous, ci.blockers()]).toEqual([{ passes: 1, runs: 1 }, []]);
  });

  it("keep all of ten decisions that are made at once, and redraw the page", async () => {
    const tests = Object.fromEntries([..."abcdefghij"].map((letter) => [letter, `cause ${letter}`]));
    const project = createProject({ "report.json": vitestReport(tests) });
    const { groups } = ciIn(project).build(["report.json"]);
    await Promise.all(
      groups.map(({ signature }) => project.signals(["queue", "dispose", signature, "bad-test", "--reason", "x"])),
    );
    expect(JSON.parse(project.read("dispositions.json")).dispositions).toHaveLength(10);
    for (const view of ["queue.md", "queue.html"]) expect(project.read(view)).toMatch(/the gate passes/i);
  });

  it("leave a downloaded queue as it is, but not one that was built here", async () => {
    const [built, reviewer] = [createProject({ "report.json": GREEN }), createProject()];
    ciIn(built).build(["report.json"]);
    cpSync(built.path("queue.json"), reviewer.path("queue.json"));
    expect(await reviewer.signals(["queue", "build"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("left as it is"),
    });
    expect(reviewer.read("queue.json")).toBe(built.read("queue.json"));
    expect((await built.signals(["queue", "build"])).code).toBe(2);
    expect(ciIn(built).blockers()).toContain("run");
  });

  it("replay the named cases, count a flaky one as the queue does, and pass no gate on a part", async () => {
    const cases = [asking("steady"), asking("wobbly", { minPassRate: 0.5 })].map((one) => ({
      ...one,
      expect: { output: "Hi" },
    }));
    const project = createProject({
      [DATASET]: jsonLines(...cases),
      "agent.sh": `if grep -q '"wobbly","run":2'; then echo '{"output": "No"}'; else echo '{"output": "Hi"}'; fi`,
    });
    const ci = ciIn(project);
    const replay = (...args: string[]) =>
      project.signals(["replay", "datasets", "--command", "sh agent.sh", "--runs", "2", ...args]);
    expect(await replay()).toMatchObject({ code: 0, stdout: expect.stringContaining("2 cases: 1 passed, 1 flaky") });
    const whole = ci.build([".artifacts/replay.json"]);
    expect([whole.summary, ci.blockers()]).toMatchObject([{ passed: 1, flaky: 1 }, []]);
    expect(project.read("queue.md")).toContain("| 1/2 | 50% |");

    expect(await replay("--case", "steady", whole.cases[0]!.id.slice(0, 6))).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("1 case: 1 passed"),
    });
    ci.build([".artifacts/replay.json"]);
    expect(ci.blockers()).toEqual(["run"]);
    expect(await replay("--case", "stedy")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no case "stedy"'),
    });
  });
});
