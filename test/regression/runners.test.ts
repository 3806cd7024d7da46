/** Real runs of Vitest and pytest. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { caseId } from "../../src/schemas/case-id.js";
import type { Queue } from "../../src/schemas/queue.js";
import { ciIn, createProject, hasPytest, jsonLines, ROOT } from "./project.js";

const fromRoot = (name: string) => readFileSync(join(ROOT, name), "utf8");
const JSON_REPORT = ["--reporter=json", "--outputFile.json=report.json"];
const BOTH_REPORTS = [...JSON_REPORT, "--reporter=junit", "--outputFile.junit=report.xml"];
const SIZES = [10, 7, 6, 5, 4, 3, 2, 2, 1];

const groupsOf = ({ groups }: Queue) => groups.map(({ signature, caseIds }) => ({ signature, caseIds }));

function expectNineCauses(queue: Queue) {
  expect(queue.groups.map(({ count }) => count)).toEqual(SIZES);
  const causeOf = (id: string) => /cause (\d)/.exec(queue.cases.find((one) => one.id === id)!.name)![1];
  for (const { caseIds } of queue.groups) expect(new Set(caseIds.map(causeOf)).size).toBe(1);
  for (const one of queue.cases)
    expect(one).toMatchObject({ id: caseId(one.suite, one.name, one.input), output: expect.any(String) });
}

describe("Vitest", () => {
  it("gives 40 failures of 9 causes the same groups, whatever the output and the checkout", async () => {
    const queues: Queue[] = [];
    for (let run = 0; run < 2; run++) {
      const project = createProject({ "test/causes.test.js": fromRoot("test/regression/fixtures/causes.js") });
      const code = await project.vitest(BOTH_REPORTS, { SEED: String(run) });
      const queue = await project.build("--report", "report.json", "--exit-code", String(code));
      expectNineCauses(queue);
      expect(queue.runs[0]?.problem).toBeUndefined();
      queues.push(queue);
      if (run) continue;
      expect(groupsOf(await project.build("--report", "report.xml"))).toEqual(groupsOf(queue));
      const evidence = readdirSync(project.path(".artifacts/evidence")).map((name) => `.artifacts/evidence/${name}`);
      for (const file of [...evidence, "queue.json", "queue.html", "queue.md"])
        expect(project.read(file)).not.toContain("@shop-mail.com");
    }
    expect(queues[1]!.cases[0]!.output).not.toBe(queues[0]!.cases[0]!.output);
    expect(groupsOf(queues[1]!)).toEqual(groupsOf(queues[0]!));
  });

  it("does not take a green report of a failed run for a pass", async () => {
    const project = createProject({
      "a.test.js":
        'import { it } from "vitest"; it("passes", () => { Promise.reject(new Error("late")); return new Promise((r) => setTimeout(r, 20)); });',
    });
    const code = await project.vitest(JSON_REPORT);
    expect([code, JSON.parse(project.read("report.json")).success]).toEqual([1, true]);
    await project.build("--report", "report.json", "--exit-code", String(code));
    expect(await project.gate()).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("exit code 1, but no test failed"),
    });
  });

  it("queues a file that does not load and a hook that fails, and sees a retry and a dataset's repeats", async () => {
    const greet = (name: string, fields: object) => ({
      name,
      input: { messages: [{ role: "user", content: name }] },
      expect: { output: "Hello" },
      ...fields,
    });
    const project = createProject({
      "load.test.js": 'import "./missing.js";',
      "hook.test.js":
        'import { beforeAll, describe, it } from "vitest"; describe("d", () => { beforeAll(() => { throw new Error("x"); }); it("t", () => {}); });',
      "retry.test.js": `import { expect, it } from "vitest"; import { recordEvidence } from "llm-signals/vitest"; let n = 0;
        it("retried", { retry: 2 }, () => { recordEvidence({ input: "q", output: "try " + ++n }); expect(n).toBe(2); });
        it.concurrent.for([1, 2])("twin", (input, context) => { recordEvidence({ input }, context); expect(input).toBe(1); });`,
      "greetings.jsonl": jsonLines(
        greet("steady", {}),
        greet("wobbly", { minPassRate: 0.6 }),
        greet("wrong", {}),
        greet("later", { skip: "not yet" }),
      ),
      "dataset.test.js": `import { testDataset } from "llm-signals/vitest";
        testDataset("greetings.jsonl", { runs: 3, agent: ({ name, run }) => name === "wrong" || (name === "wobbly" && run === 2) ? "Hi" : "Hello" });`,
    });
    await project.vitest(BOTH_REPORTS);
    const queue = await project.build("--report", "report.json");
    const lines = ({ cases }: Queue) =>
      cases.map(({ suite, name, status, passes, runs }) => `${suite}: ${name} ${status} ${passes}/${runs}`);
    const dataset = ["greetings: steady passed 3/3", "greetings: wobbly flaky 2/3", "greetings: wrong failed 0/3"];
    expect(lines(queue).sort()).toEqual([
      ...dataset,
      "hook.test.js: (outside any test) failed 0/1",
      "load.test.js: (outside any test) failed 0/1",
      "retry.test.js: retried flaky 1/2",
      "retry.test.js: twin failed 0/1",
      "retry.test.js: twin passed 1/1",
    ]);
    expect(queue.cases.find(({ name }) => name === "retried")?.output).toBe("try 1");
    expect(lines(await project.build("--report", "report.xml"))).toEqual(expect.arrayContaining(dataset));

    const { signature } = queue.cases.find(({ name }) => name === "wrong")!;
    await project.signals(["queue", "dispose", signature!, "acceptable-variation", "--reason", "Hi will do."]);
    expect(project.read("greetings.jsonl")).toContain('"expect":{"output":"Hi"}');
  });
});

describe("Vitest, over several runs", () => {
  const HEAD =
    'import { beforeEach, expect, it } from "vitest"; import { recordEvidence } from "llm-signals/vitest"; const { env } = process;';
  const LATE =
    'it("late", () => { if (env.LATE) Promise.reject(new Error("late")); return new Promise((r) => setTimeout(r, 20)); });';
  const OWN_REPORT = ["--reporter=llm-signals/vitest-reporter", "--outputFile=report.json"];

  it("does not let a retried test explain an exit code, and counts each try with its own output", async () => {
    const project = createProject({
      "a.test.js": `${HEAD} ${LATE} let n = 0, m = 0;
        it("retried", { retry: 1 }, () => { recordEvidence({ input: 1, output: "try " + ++n, minPassRate: 0.5 }); expect(n).toBe(2); });
        it.runIf(env.REPEAT)("repeated", { repeats: 3 }, () => { recordEvidence({ input: 2, output: "repeat " + ++m }); expect(m).not.toBe(2); });`,
    });
    const ci = ciIn(project);
    const code = await project.vitest(JSON_REPORT, { LATE: "1" });
    expect(ci.build(["report.json"], { exitCodes: [code] }).runs[0]?.problem).toMatch(/no test failed/);
    expect(ci.blockers()).toEqual(["run"]);

    await project.vitest(BOTH_REPORTS, { REPEAT: "1" });
    for (const report of ["report.json", "report.xml"]) {
      const { cases, runs } = ci.build([report], { exitCodes: [1] });
      expect(runs[0]?.problem).toBeUndefined();
      expect(cases.find(({ name }) => name === "repeated")).toMatchObject({
        status: "flaky",
        passes: 3,
        runs: 4,
        output: "repeat 2",
      });
    }
  });

  it("sees, with this package's reporter, an unhandled error beside a cleared failure, and bare repeats", async () => {
    const project = createProject({
      "a.test.js": `${HEAD} ${LATE} let n = 0; it("known", () => expect(1).toBe(2));
        it("repeated", { repeats: 3 }, () => expect(++n).not.toBe(2));`,
    });
    const ci = ciIn(project);
    const run = async (env = {}) => ci.build(["report.json"], { exitCodes: [await project.vitest(OWN_REPORT, env)] });
    expect((await run()).flaky).toMatchObject([{ passes: 3, runs: 4 }]);
    await ci.disposeAll("bad-test");
    await ci.quarantine(["repeated"]);
    expect(ci.verdict()).toMatchObject({ passed: true, warnings: [] });
    await run({ LATE: "1" });
    expect(ci.verdict().blockers).toMatchObject([{ title: expect.stringContaining("outside any test (late)") }]);
  });

  it("blocks after --bail and on a second soft failure, and shows no old answer for a hook that failed", async () => {
    const project = createProject({
      "a.test.js": `${HEAD} beforeEach(({ task }) => { if (env.HOOK && task.name === "known") throw new Error("no database"); });
        it("known", () => { recordEvidence({ input: 1, output: "an answer" }); expect.soft(1).toBe(2); expect(env.SOFT).toBeUndefined(); });
        it("later", () => {});`,
    });
    const ci = ciIn(project);
    await project.vitest(BOTH_REPORTS);
    ci.build(["report.json"]);
    await ci.disposeAll("bad-test");
    const runs: [string[], Record<string, string>, string][] = [
      [["--bail=1"], {}, "run"],
      [[], { SOFT: "1" }, "undisposed"],
      [[], { HOOK: "1" }, "undisposed"],
    ];
    for (const [args, env, blocker] of runs) {
      await project.vitest([...BOTH_REPORTS, ...args], env);
      for (const report of ["report.json", "report.xml"]) {
        const [known] = ci.build([report]).cases;
        expect([report, ci.blockers(), known?.output]).toEqual([report, [blocker], env.HOOK ? undefined : "an answer"]);
      }
    }
  });
});

describe.skipIf(!hasPytest)("pytest", () => {
  // The plugin's own file needs only pytest, so it can stand in for the installed package.
  const PLUGIN = "python/src/llm_signals/pytest_plugin.py";
  const conftest = () => ({ "conftest.py": fromRoot(PLUGIN) });
  const PYTEST = ["-m", "pytest", "--junitxml=report.xml"];

  it("gives 40 failures of 9 causes the same groups, whatever the output and the checkout", async () => {
    const queues: Queue[] = [];
    for (let run = 0; run < 2; run++) {
      const project = createProject({
        ...conftest(),
        "tests/test_causes.py": fromRoot("test/regression/fixtures/causes.py"),
      });
      const code = await project.run("python3", PYTEST, { SEED: String(run) });
      queues.push(await project.build("--report", "report.xml", "--exit-code", String(code)));
      expectNineCauses(queues[run]!);
      expect(project.read("queue.html")).not.toContain("@shop-mail.com");
    }
    expect(groupsOf(queues[1]!)).toEqual(groupsOf(queues[0]!));
  });

  it("runs the example, and queues a module that does not load", async () => {
    const project = createProject({
      ...conftest(),
      "test_answers.py": fromRoot("examples/pytest/test_answers.py"),
      "test_broken.py": "import missing_module",
    });
    await project.run("python3", [...PYTEST, "--continue-on-collection-errors"]);
    const { summary, cases } = await project.build("--report", "report.xml");
    expect(summary).toMatchObject({ passed: 1, failed: 2 });
    expect(cases.filter(({ status }) => status === "failed")).toMatchObject([
      {
        input: { question: "How long is the warranty?" },
        expected: "two years",
        failure: { assertion: "states the policy" },
      },
      { suite: "test_broken", failure: { errorClass: "ModuleNotFoundError" } },
    ]);
  });

  const OFF_TOPIC = `import os, pytest
@pytest.fixture
def database():
    assert not os.environ.get("DOWN")
@pytest.mark.parametrize("number", range(3))
def test_topic(database, evidence, number):
    recorded = evidence({"number": number, "quotes": '"' * 2000})
    recorded["output"] = f"Let us talk about {os.environ['TOPIC']} " + "again " * number
    pytest.fail("Off topic: " + recorded["output"])
`;

  it.each([
    ["in the report", PLUGIN, 3],
    ["in files that each run overwrites", "test/regression/fixtures/conftest-0.1.0.py", 1],
  ])("gives each run its own evidence, when that is %s", async (_, fixture, outputs) => {
    const project = createProject({ "conftest.py": fromRoot(fixture), "test_topic.py": OFF_TOPIC });
    const ci = ciIn(project);
    const topics = ["weather", "football", "cooking"];
    for (const TOPIC of topics) await project.run("python3", ["-m", "pytest", `--junitxml=${TOPIC}.xml`], { TOPIC });
    const { groups, cases } = ci.build(topics.map((topic) => `${topic}.xml`).reverse());
    expect(groups).toMatchObject([{ count: 3, message: "Off topic: …" }]);
    for (const one of cases) {
      const shown = [one, ...one.others!].filter(({ output }) => output);
      expect(shown).toHaveLength(outputs);
      for (const { output, failure } of shown) expect(failure?.message).toContain(String(output).trim());
    }

    await project.run("python3", PYTEST, { DOWN: "1" });
    expect(ci.build(["report.xml"]).cases.map(({ output, failure }) => [output, failure?.assertion])).toEqual(
      Array(3).fill([undefined, "setup"]),
    );
    expect(ci.build(["report.xml", "cooking.xml"]).summary.cases).toBe(3);
  });

  it.each([
    ["the fixture's count", conftest, "none.json"],
    ["the previous queue", () => ({}), "queue.json"],
  ])("sees by %s that -x stopped at a failure that has a disposition", async (_, files, previous) => {
    const tests = (...names: string[]) =>
      names.map((name) => `def test_${name}(): assert "${name}" != "known"\n`).join("");
    const project = createProject({ ...files(), "test_a.py": tests("z", "known", "c", "b", "a") });
    const ci = ciIn(project);
    const run = async (...args: string[]) => {
      ci.build(["report.xml"], { exitCodes: [await project.run("python3", [...PYTEST, ...args])], previous });
      return ci.blockers();
    };
    await run();
    await ci.disposeAll("bad-test");
    expect([await run("-x"), await run("-x"), await run()]).toEqual([["run"], ["run"], []]);
    // Neither a removed test nor a failure in the last one is a stop.
    project.write("test_a.py", tests("c", "b", "a", "known"));
    expect(await run("-x")).toEqual([]);
  });

  it("computes the same case ids as TypeScript", async () => {
    const edges = [1e21, 1e20, 1e-7, 1e-6, 0.1, -1.5e300, 2 ** 60, { "\u{1F600}": 1, "\uFFFD": "\u007f\u2028\n" }];
    const inputs = [...edges, ...fc.sample(fc.jsonValue({ stringUnit: "grapheme" }), { seed: 5, numRuns: 300 })];
    const project = createProject({ ...conftest(), "inputs.json": inputs });
    const program =
      'import json, conftest; json.dump([conftest.case_id("s", "é", i) for i in json.load(open("inputs.json", "rb"))], open("ids.json", "w"))';
    await project.run("python3", ["-c", program]);
    expect(JSON.parse(project.read("ids.json"))).toEqual(inputs.map((input) => caseId("s", "é", input)));
  });
});
