import { expect, test } from "vitest";
import { Session } from "../../schemas/session.js";
import { SignalDefinition } from "../../schemas/signal.js";
import { halving, TaskError } from "./pool.js";
import { checkDefinition, runDetector, runDetectors } from "./run.js";

const signalOf = (detector) => SignalDefinition.parse({ id: "a", name: "A", definition: "A", detector });
const answers = (...outputs) => outputs.map((output) => Session.parse({ output }));
const RUNAWAY = signalOf({ rule: `conforms(output, {"pattern": "^(a+)+$"})` });
const HARD = `${"a".repeat(60)}!`;

test("a pattern that runs away is an error for its sessions alone, while the calling thread goes on", async () => {
  let ticks = 0;
  const timer = setInterval(() => ticks++, 10);
  const sessions = answers("aa", HARD, "b", HARD, HARD, "a");
  const outcomes = await runDetectors([RUNAWAY, signalOf({ rule: "true" })], sessions);
  clearInterval(timer);
  expect(outcomes.map(([first]) => first.status)).toEqual(["match", "error", "no_match", "error", "error", "match"]);
  expect(outcomes.map(([, second]) => second.status)).toEqual(Array(6).fill("match"));
  expect(ticks).toBeGreaterThan(10);
});

test.each([
  ["https://d41d8cd98f00b204e9800998ecf8427e.r2.cloudflarestorage.com/My Report.pdf", "no_match"],
  ["https://d41d8cd98f00b204e9800998ecf8427e.r2.cloudflarestorage.com/My%20Report.pdf", "match"],
  ["http://d41d8cd98f00b204e9800998ecf8427ed41d8cd98f00b204:8080/", "no_match"],
  ["ftp://ann:pw@bücher.example:21/a", "match"],
  ["http://203.0.113.9/", "match"],
  ["http://10.0.0.1/", "no_match"],
])("the url format decides %s", async (url, status) => {
  const signal = signalOf({ rule: `conforms(output, {"type": "string", "format": "url"})` });
  expect(await runDetector(signal, answers(url))).toMatchObject([{ status }]);
});

test("a caller that gives up ends the work, and the next caller is served", async () => {
  const signal = AbortSignal.timeout(300);
  await expect(runDetector(RUNAWAY, answers(HARD, HARD), { signal })).rejects.toMatchObject({ name: "TimeoutError" });
  expect(await runDetector(RUNAWAY, answers("a"))).toMatchObject([{ status: "match" }]);
});

test("a script's mistake comes back with its key", async () => {
  const signal = signalOf({ script: "a.js", source: "export const x = 1" });
  await expect(checkDefinition(signal)).rejects.toMatchObject({ path: ["detector", "script"] });
});

test("a failed batch is halved down to the items at fault, and an outage is not", async () => {
  const failingWith = (error) => async (items) => (items.includes(3) ? Promise.reject(error) : items);
  const items = [1, 2, 3, 4, 5, 3];
  const failed = (_, cause) => cause;
  expect(await halving(items, failingWith(new TaskError("bad")), failed)).toEqual([1, 2, "bad", 4, 5, "bad"]);
  await expect(halving(items, failingWith(new Error("down")), failed)).rejects.toThrow("down");
});
