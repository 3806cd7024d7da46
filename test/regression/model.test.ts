/**
 * Random histories of runs, crashes, reviews and stale files, against a model of what the reviewers have said. The
 * model knows nothing of signatures, fingerprints or files: only which answer each case gave, and who allowed what.
 */
import { rmSync, utimesSync } from "node:fs";
import { expect, it } from "vitest";
import { Random } from "../../src/demo/random.js";
import { replay } from "../../src/regression/replay/replay.js";
import type { DispositionKind, Queue } from "../../src/schemas/queue.js";
import { ciIn, createProject, jsonLines } from "./project.js";

const HISTORIES = 40;
const STEPS = 14;
const GOOD = "The right answer.";
/** What the agent can do wrong. The two wrong texts have one cause, and each crash has its own. */
const FAULTS = ["Another wording.", "A rude answer.", "HTTP 401", "HTTP 500"];
const causeOf = (did: string) => (did.startsWith("HTTP") ? did : "wrong text");
/** Two cases of a dataset, and two tests with no dataset. */
const NAMES = ["by text", "by rule", "test one", "test two"];
const isReplayed = (name: string) => name.startsWith("by ");

class Reviewers {
  /** "name|answer" */
  readonly accepted = new Set<string>();
  /** By "name|cause": whether any answer may fail that way. */
  readonly allowed = new Map<string, boolean>();
  readonly quarantined = new Set<string>();

  covers = (name: string, did: string) =>
    this.accepted.has(`${name}|${did}`) || this.allowed.get(`${name}|${causeOf(did)}`) === true;

  decide(name: string, cause: string, answers: string[], kind: DispositionKind, hasTime: boolean) {
    for (const did of answers) this.accepted[kind === "acceptable-variation" ? "add" : "delete"](`${name}|${did}`);
    this.allowed.set(`${name}|${cause}`, kind === "bad-test" || hasTime);
  }
}

async function play(seed: number, tally: Record<string, number>) {
  const random = new Random(seed);
  const among = <Item>(items: readonly Item[]) => items[Math.floor(random.next() * items.length)]!;
  const input = { messages: [{ role: "user", content: "Hello" }] };
  const project = createProject({
    "datasets/cases.jsonl": jsonLines(
      { name: "by text", input, expect: { output: GOOD } },
      { name: "by rule", input, expect: { rule: "output.contains('right')" } },
    ),
  });
  const ci = ciIn(project);
  const reviewers = new Reviewers();
  const agent = Object.fromEntries(NAMES.map((name) => [name, [GOOD, GOOD]]));
  let last: { did: Record<string, string[]>; isWhole: boolean; queue?: Queue } = { did: {}, isWhole: false };
  const story: string[] = [];
  let clockMs = Date.now() - 86_400_000;

  /** A runner of JUnit's day: evidence goes to files that nobody clears away. */
  function runTests(run: number) {
    clockMs += 10_000;
    const assertionResults = NAMES.filter((name) => !isReplayed(name)).map((title) => {
      const did = agent[title]![run]!;
      const status = did === GOOD ? "passed" : "failed";
      if (!did.startsWith("HTTP")) {
        const file = `.artifacts/evidence/${title}.${run}.${status}.json`;
        project.write(file, { suite: "a.test.js", name: title, status, output: did });
        utimesSync(project.path(file), new Date(clockMs + 1000), new Date(clockMs + 1000));
      }
      const message = did.startsWith("HTTP") ? `Error: ${did}` : "AssertionError: expected false to be true";
      return { title, status, failureMessages: did === GOOD ? [] : [message] };
    });
    project.write(`tests-${run}.json`, { startTime: clockMs, testResults: [{ name: "a.test.js", assertionResults }] });
  }

  async function runCi() {
    if (random.next() < 0.25) for (const name of NAMES) agent[name] = [GOOD, GOOD];
    else if (random.next() < 0.8) {
      const first = among([GOOD, ...FAULTS]);
      agent[among(NAMES)] = [first, random.next() < 0.7 ? first : among([GOOD, ...FAULTS])];
    }
    const mishap =
      random.next() < 0.25
        ? among([
            "no report",
            "half a report",
            "half an evidence file",
            "empty previous",
            "killed",
            "one case",
            "bad flags",
          ])
        : "";
    story.push(`run ${JSON.stringify(agent)} ${mishap}`);
    const paths = { report: project.path("replay.json"), evidence: project.path("replay-evidence") };
    await replay({
      ...paths,
      datasets: [project.path("datasets")],
      runs: 2,
      cases: mishap === "one case" ? ["by text"] : [],
      agent: ({ name, run }) =>
        agent[name]![run - 1]!.startsWith("HTTP")
          ? Promise.reject(new Error(agent[name]![run - 1]))
          : agent[name]![run - 1]!,
    });
    for (const run of [0, 1]) runTests(run);
    if (mishap === "no report") rmSync(paths.report);
    if (mishap === "half a report") project.write("tests-1.json", '{"testResults": [');
    if (mishap === "half an evidence file") project.write(".artifacts/evidence/half.json", '{"suite"');
    project.write("empty.json", "");
    const exitCodes = { killed: [137], "bad flags": [0, 0] }[mishap] ?? [];
    const build = () =>
      ci.build(["replay.json", "tests-0.json", "tests-1.json"], {
        exitCodes,
        previous: mishap === "empty previous" ? "empty.json" : "queue.json",
      });
    if (mishap === "bad flags") expect(build).toThrow(/one code for all/);
    last = { did: structuredClone(agent), isWhole: !mishap, queue: mishap === "bad flags" ? undefined : build() };
    rmSync(project.path(".artifacts/evidence/half.json"), { force: true });
  }

  async function review(queue: Queue) {
    const flaky = queue.cases.find(({ status }) => status === "flaky");
    if (flaky && random.next() < 0.3) {
      story.push(`quarantine ${flaky.name}`);
      reviewers.quarantined.add(flaky.name);
      return ci.quarantine([flaky.id]);
    }
    if (queue.groups.length === 0) return;
    const group = among(queue.groups);
    const cause = /HTTP \d+/.exec(group.message)?.[0] ?? "wrong text";
    const ids = random.next() < 0.3 ? [among(group.caseIds)] : group.caseIds;
    const kind = among<DispositionKind>([
      "real-regression",
      "bad-test",
      ...(cause === "wrong text" ? Array(3).fill("acceptable-variation") : []),
    ]);
    const until = kind === "real-regression" && random.next() < 0.3 ? "2999-01-01" : undefined;
    const names = queue.cases.filter(({ id }) => ids.includes(id)).map(({ name }) => name);
    story.push(`${kind} ${until ?? ""} for ${cause} in ${names}`);
    await ci.dispose(group.signature, kind, { until, cases: ids === group.caseIds ? undefined : ids });
    for (const name of names) {
      reviewers.decide(
        name,
        cause,
        last.did[name]!.filter((did) => causeOf(did) === cause),
        kind,
        Boolean(until),
      );
    }
  }

  await runCi();
  if (!last.queue) return;
  for (let step = 0; step < STEPS; step++) {
    if (last.isWhole && last.queue && random.next() < 0.55) await review(last.queue);
    else await runCi();
    const cases = Object.entries(last.did);
    const isFlaky = (name: string) => last.queue?.cases.some((one) => one.name === name && one.status === "flaky");
    const isFine = (name: string, did: string) => did === GOOD || reviewers.covers(name, did);
    const isAside = (name: string, runs: string[]) =>
      reviewers.quarantined.has(name) && isFlaky(name) && runs.some((did) => did === GOOD || wasAccepted(name, did));
    const wasAccepted = (name: string, did: string) => isReplayed(name) && reviewers.accepted.has(`${name}|${did}`);
    const mustBlock =
      !last.isWhole || cases.some(([name, runs]) => !isAside(name, runs) && !runs.every((did) => isFine(name, did)));
    // An accepted text takes the place of the author's, so the author's then needs a review too.
    const isReplaced = (name: string, did: string) =>
      name === "by text" && did === GOOD && FAULTS.some((one) => wasAccepted(name, one));
    const mustPass =
      !mustBlock && cases.every(([name, runs]) => !isFlaky(name) && !runs.some((did) => isReplaced(name, did)));
    const { passed } = ci.verdict();
    if (mustBlock || mustPass) expect(passed, `Seed ${seed}:\n${story.join("\n")}\n`).toBe(mustPass);
    const hasFailure = cases.some(([, runs]) => runs.some((did) => did !== GOOD));
    const kind = mustBlock
      ? last.isWhole
        ? "uncovered"
        : "crashed"
      : mustPass
        ? hasFailure
          ? "covered"
          : "clean"
        : "either";
    tally[kind] = (tally[kind] ?? 0) + 1;
  }
}

it("never passes a failure that no reviewer covered, and never blocks a clean run", async () => {
  const tally: Record<string, number> = {};
  for (let seed = 1; seed <= HISTORIES; seed++) await play(seed, tally);
  for (const kind of ["uncovered", "crashed", "covered", "clean"]) expect(tally[kind], kind).toBeGreaterThan(40);
});
