import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { createProject, filesIn, vitestReport } from "../../../test/regression/project.js";
import { TEST_DATA } from "../../../test/support/airline.js";
import { caseId } from "../../schemas/case-id.js";
import type { Disposition, DispositionKind, Queue } from "../../schemas/queue.js";
import { gate, type Reviews } from "./gate.js";
import { disposal, quarantineChange } from "./review.js";
import { fellSignificantly } from "./statistics.js";
import { commandsWith } from "./wording.js";
import { writeQueue } from "./write.js";

type Tests = Record<string, string | null>;

const REVIEW = { reason: "Seen.", reviewer: "tester", date: "2026-05-10" };
const options = (day = REVIEW.date) => ({
  dispositions: [],
  quarantine: [],
  commands: commandsWith([]),
  nowMs: Date.parse(day),
});

function build(runs: Tests[], { previous, evidence = [] }: { previous?: Queue; evidence?: object[] } = {}) {
  const project = createProject(previous && { "previous.json": previous });
  for (const [index, tests] of runs.entries()) project.write(`${index}.json`, vitestReport(tests));
  for (const [index, one] of evidence.entries())
    project.write(`evidence/${index}.json`, { suite: "prompts.test.ts", ...one });
  return writeQueue({
    files: filesIn(project),
    reports: runs.map((_, index) => project.path(`${index}.json`)),
    exitCodes: [],
    previous: project.path("previous.json"),
    evidence: project.path("evidence"),
    root: project.folder,
    onProgress() {},
  }).queue;
}

const blockersOf = (queue: Queue, reviews: Partial<Reviews> = {}, day?: string) =>
  gate(queue, { ...options(day), ...reviews }).blockers.map(({ kind }) => kind);

const dispose = (queue: Queue, disposition: DispositionKind, extra = {}): Disposition =>
  disposal(queue, [], { signature: queue.groups[0]!.signature.slice(0, 8), disposition, ...REVIEW, ...extra }).entry;

const passing = (name: string, passes: number, runs: number): Tests[] =>
  Array.from({ length: runs }, (_, run) => ({ [name]: run < passes ? null : "no" }));

describe("the queue", () => {
  it("puts new causes first, then those that gained a case, then large ones, and keeps flaky cases out of them", () => {
    const previous = build([{ a: "old", b: "old", c: "old", d: "mixed", e: null, mended: "x", gone: null }]);
    const now = { a: "old", b: "old", c: "old", d: "mixed", e: "mixed", f: "fresh", mended: null };
    const queue = build(
      [
        { ...now, g: "old" },
        { ...now, g: null },
      ],
      { previous },
    );
    expect(queue.groups.map(({ message, state, count }) => `${message} ${state} ${count}`)).toEqual([
      "fresh new 1",
      "mixed persistent 2",
      "old persistent 3",
    ]);
    expect(queue.summary).toMatchObject({ cases: 8, passed: 1, failed: 6, flaky: 1, fixed: 1, missing: 1 });
    expect(queue.flaky).toMatchObject([{ caseId: caseId("prompts.test.ts", "g", null) }]);
    expect(queue.cases.find(({ name }) => name === "e")).toMatchObject({
      runs: 2,
      previous: { passes: 1, runs: 1 },
      input: null,
    });
  });

  it("groups a case that fails in two ways the same, whatever the order of the reports", () => {
    expect(build([{ a: "one" }, { a: "two" }]).groups).toEqual(build([{ a: "two" }, { a: "one" }]).groups);
  });

  it("joins evidence by suite and name, and takes the newest when the input has changed", () => {
    const evidence = ["before", "after"].map((input) => ({ name: "a", input, output: "Mail pat@shop-mail.com" }));
    const queue = build([{ a: "Error: not pat@shop-mail.com" }], { evidence });
    expect(queue.cases).toMatchObject([{ id: caseId("prompts.test.ts", "a", "after"), input: "after" }]);
    expect(JSON.stringify(queue)).not.toContain("pat@shop-mail.com");
  });

  it.skipIf(!TEST_DATA)("gives the airline trials the figures that τ-bench publishes", () => {
    const file = join(TEST_DATA!, "data/tau-airline/gpt-4o-airline.json.gz");
    const trials: Tests[] = [{}, {}, {}, {}];
    for (const { task_id, trial, reward } of JSON.parse(gunzipSync(readFileSync(file)).toString())) {
      trials[trial]![`task ${task_id}`] = reward === 1 ? null : "The task was not completed";
    }
    const { summary } = build(trials);
    expect(summary).toMatchObject({ cases: 50, passed: 10, failed: 14, flaky: 26 });
    expect(summary.passHatK.map((chance) => chance.toFixed(3))).toEqual(["0.420", "0.273", "0.220", "0.200"]);
  });
});

describe("the gate", () => {
  it("blocks a group with no disposition, however old", () => {
    expect(blockersOf(build([{ a: "no" }], { previous: build([{ a: "no" }]) }))).toEqual(["undisposed"]);
  });

  it.each(["bad-test", "acceptable-variation"] as const)(
    "takes %s for the cases that it covers, and no others",
    (kind) => {
      const dispositions = [dispose(build([{ a: "no" }]), kind)];
      const grown = build([{ a: "no", b: "no" }]);
      expect(blockersOf(build([{ a: "no" }]), { dispositions })).toEqual([]);
      expect(blockersOf(grown, { dispositions })).toEqual(["uncovered"]);
      const renewed = disposal(grown, dispositions, { ...dispose(grown, kind) }).dispositions;
      expect([renewed.length, blockersOf(grown, { dispositions: renewed })]).toEqual([1, []]);
    },
  );

  it("blocks a real regression until it is fixed, except through its last day", () => {
    const queue = build([{ a: "no" }]);
    const plain = { dispositions: [dispose(queue, "real-regression")] };
    const dated = { dispositions: [dispose(queue, "real-regression", { until: "2026-05-20" })] };
    expect(blockersOf(queue, plain)).toEqual(["regression"]);
    expect(blockersOf(build([{ a: null }]), plain)).toEqual([]);
    expect(blockersOf(queue, dated, "2026-05-20T23:59Z")).toEqual([]);
    expect(blockersOf(queue, dated, "2026-05-21")).toEqual(["regression"]);
  });

  it("blocks a flaky case unless it is in quarantine or at its minPassRate", () => {
    const at = (minPassRate: number) => build(passing("a", 4, 5), { evidence: [{ name: "a", minPassRate }] });
    expect(blockersOf(at(0.8))).toEqual([]);
    expect(blockersOf(at(0.9))).toEqual(["flaky"]);
    const quarantine = quarantineChange(at(0.9), [], { cases: [], flaky: true, ...REVIEW }).added;
    expect(blockersOf(at(0.9), { quarantine })).toEqual([]);
    expect(blockersOf(build([{ a: "no" }]), { quarantine })).toEqual(["undisposed"]);
  });

  it("does not quarantine in bulk a case whose pass rate fell", () => {
    const queue = build(passing("a", 3, 10), { previous: build(passing("a", 10, 10)) });
    expect(quarantineChange(queue, [], { cases: [], flaky: true, ...REVIEW })).toMatchObject({
      added: [],
      fell: [{ name: "a" }],
    });
    expect(quarantineChange(queue, [], { cases: ["a"], flaky: false, ...REVIEW }).added).toHaveLength(1);
    // The chances are 0.043 and 0.105.
    expect([6, 7].map((passes) => fellSignificantly({ passes: 10, runs: 10 }, { passes, runs: 10 }))).toEqual([
      true,
      false,
    ]);
  });

  it("blocks when one of the runs ran no case", () => {
    expect(blockersOf(build([{ a: null }, {}]))).toEqual(["run"]);
  });

  it("warns of too much acceptable variation in this quarter, and of an old quarantine", () => {
    const queue = build([{ a: "no" }]);
    const [accepted, bad] = [dispose(queue, "acceptable-variation"), dispose(queue, "bad-test")];
    const warnings = (reviews: Partial<Reviews>, day?: string) => gate(queue, { ...options(day), ...reviews }).warnings;
    expect(warnings({ dispositions: [accepted, bad, bad] })).toEqual([]);
    expect(warnings({ dispositions: [accepted, bad] })).toEqual([expect.stringContaining("over a third")]);
    expect(warnings({ dispositions: [accepted, bad] }, "2026-07-01")).toEqual([]);
    const quarantine = [{ caseId: "x", name: "x", ...REVIEW }];
    expect(warnings({ quarantine }, "2026-06-09")).toEqual([]);
    expect(warnings({ quarantine }, "2026-06-10")).toEqual([expect.stringContaining("31 days")]);
  });
});

describe("the commands", () => {
  it("need a reason, name the git user, and write the same file in any order", async () => {
    const project = createProject({ "report.json": vitestReport({ a: "one", b: "two" }) });
    await project.run("git", ["init", "--quiet"]);
    await project.run("git", ["config", "user.name", "git-user"]);
    const [first, second] = (await project.build("--report", "report.json")).groups.map(({ signature }) => signature);
    const review = (...args: string[]) => project.signals(["queue", "dispose", ...args], { SIGNALS_ACTOR: "" });
    expect(await review(first!, "bad-test", "--reason", " ")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("reason is required"),
    });
    expect(await review(first!, "ignore", "--reason", "x")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("not a disposition"),
    });
    for (const signature of [first!, second!]) await review(signature, "bad-test", "--reason", "x");
    for (const signature of [second!, first!])
      await review(signature, "Bad Test", "--reason", "x", "--dispositions", "other.json");
    expect(project.read("other.json")).toBe(project.read("dispositions.json"));
    expect(project.read("other.json")).toContain('"reviewer": "git-user"');
    expect((await project.gate()).code).toBe(0);

    // A runner that died before its report must not leave the last queue in place.
    expect((await project.signals(["queue", "build", "--report", "missing.json"])).code).toBe(2);
    expect(await project.gate()).toMatchObject({ code: 1, stdout: expect.stringContaining("missing.json") });
  });
});
