/** Real runs of Vitest and pytest. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { caseId } from "../../src/schemas/case-id.js";
import type { Queue } from "../../src/schemas/queue.js";
import { createProject, hasPytest, jsonLines, ROOT } from "./project.js";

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

describe.skipIf(!hasPytest)("pytest", () => {
  const conftest = () => ({ "conftest.py": fromRoot("examples/pytest/conftest.py") });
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
