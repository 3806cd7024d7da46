/** Plays the steps of the example GitHub workflow: its scripts in a shell, and its cache and artifact as folders. */
import { chmodSync, cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { CLI } from "../support/cli.js";
import { createProject, jsonLines, type Project, ROOT } from "./project.js";

const { steps } = parse(readFileSync(join(ROOT, "examples/github-actions/regression.yml"), "utf8")).jobs.queue;
const asking = (name: string, rule: string) => ({
  name,
  input: { messages: [{ role: "user", content: name }] },
  expect: { rule },
});

/** Gives whether the job was green. */
async function runJob(runner: Project, github: Project, ref: string) {
  runner.write("bin/npx", `#!/bin/sh\nshift 2\nexec "${process.execPath}" "${CLI}" "$@"\n`);
  chmodSync(runner.path("bin/npx"), 0o755);
  const env = { PATH: `${runner.path("bin")}:${process.env.PATH}`, GITHUB_STEP_SUMMARY: runner.path("summary.md") };
  const copy = (from: string, to: string) => existsSync(from) && cpSync(from, to);
  let isGreen = true;
  for (const { uses = "", run, with: options, if: condition = "" } of steps) {
    if (
      !(isGreen || condition.includes("!cancelled()")) ||
      (condition.includes("github.ref") && !condition.includes(ref))
    )
      continue;
    if (uses.includes("cache/restore")) copy(github.path("cache"), runner.path(options.path));
    if (uses.includes("cache/save")) copy(runner.path(options.path), github.path("cache"));
    if (uses.includes("upload-artifact")) {
      for (const file of options.path.trim().split("\n")) copy(runner.path(file), github.path(`artifact/${file}`));
    }
    if (run && run !== "npm ci")
      isGreen = (await runner.run("bash", ["-e", "-c", run.replace("--runs 3", "--runs 1")], env)) === 0;
  }
  return isGreen;
}

it("carries main's queue to a pull request, whose gate blocks until its reviewer has decided", async () => {
  const github = createProject();
  const dataset = jsonLines(
    asking("returns", "output.contains('30 days')"),
    asking("manners", "output.contains('Hello')"),
  );
  const checkout = (said: string, files = {}) =>
    createProject({ "datasets/shop.jsonl": dataset, "replay.js": `console.log('{"output": "${said}"}')`, ...files });
  expect(await runJob(checkout("Hello. You have 30 days."), github, "refs/heads/main")).toBe(true);

  const pull = checkout("Hello. You have a month.");
  expect(await runJob(pull, github, "refs/pull/1/merge")).toBe(false);
  expect(pull.read("summary.md")).toContain("30 days");

  const reviewer = checkout("");
  cpSync(github.path("artifact"), reviewer.folder, { recursive: true });
  const { groups, cases } = JSON.parse(reviewer.read("queue.json"));
  expect([groups, cases.map((one) => one.previous.passes)]).toMatchObject([[{ state: "new" }], [1, 1]]);
  await reviewer.signals(["queue", "dispose", groups[0].signature, "acceptable-variation", "--reason", "The same."]);
  const committed = Object.fromEntries(
    ["dispositions.json", "datasets/shop.jsonl"].map((file) => [file, reviewer.read(file)]),
  );
  expect(await runJob(checkout("Hello. You have a month.", committed), github, "refs/pull/1/merge")).toBe(true);
  expect(await runJob(checkout("Hello. No returns.", committed), github, "refs/pull/2/merge")).toBe(false);

  const broken = checkout("Hello. You have 30 days.", { "datasets/shop.jsonl": "{" });
  expect(await runJob(broken, github, "refs/heads/main")).toBe(false);
  expect(JSON.parse(github.read("cache")).summary.passed).toBe(2);
});
