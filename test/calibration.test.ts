import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { advanceBackfills } from "../src/detectors/backfill.js";
import { HOUR_MS } from "../src/schemas/time.js";
import { covers, judgeMatches, reallyFails } from "./support/calibration-trials.js";
import { runCli } from "./support/cli.js";
import { type MockJudge, startMockJudge, verdict } from "./support/mock-judge.js";
import { signalOf, startTestServer, type TestServer } from "./support/server.js";
import { turns } from "./support/traffic.js";

const trial = { seed: "calibration", trueRate: 0.1, sensitivity: 0.9, specificity: 0.75 };
const sessions = Array.from({ length: 200 }, (_, n) => `s${n}`);
const isUnsure = (session) => session.endsWith("7");
const id = "rude";
const rude = (rubric) => signalOf({ id, severity: "critical", detector: { judge: { rubric } } });

let mock: MockJudge;
let server: TestServer;
let api: TestServer["api"];
const label = (session, signal = id) => api.labelSession({ id: signal, session, match: reallyFails(trial, session) });
const total = (confusion) => Object.values<number>(confusion).reduce((sum, cell) => sum + cell);

beforeAll(async () => {
  mock = await startMockJudge();
  mock.answer = ({ system, conversation }) => {
    const session = /"(s\d+)"/.exec(conversation)?.[1] ?? "";
    if (system.endsWith("Perfect.")) return verdict(reallyFails(trial, session));
    return verdict(judgeMatches(trial, session), isUnsure(session) ? { score: 0.5 } : {});
  };
  const rule = signalOf({ id: "rule", detector: { rule: 'output.endsWith("0")' } });
  server = await startTestServer({
    config: { judge: { ...mock.settings, concurrency: 32 } },
    signals: [rude("Rough."), rule, signalOf({ id: "by-hand" })],
  });
  api = server.api;
  const atMs = Date.now() - HOUR_MS;
  await server.send(
    turns(...sessions.map((session, n) => ({ session, answer: session, atMs, release: n % 2 ? "v1" : undefined }))),
  );
  await api.flush();
});
afterAll(async () => {
  await server.close();
  await mock.close();
});

describe("a judge, from its first label to its second version", () => {
  const chosen = sessions.filter((session) => reallyFails(trial, session)).slice(0, 12);

  test("it starts with a warning, and with every figure unknown", async () => {
    const warnings = [expect.stringContaining("severity critical on an uncalibrated judge")];
    expect(await api.getSignal({ id })).toMatchObject({ alignment: null, warnings });
    expect(await api.applySignal(rude("Rough."))).toMatchObject({ warnings });
    expect(await api.getAlignment({ id })).toMatchObject({ precision: null, recall: null, correctedRate: null });
  });

  test("labels that a person chose correct nothing, even when a draw then falls on them", async () => {
    for (const session of chosen) await label(session);
    await api.drawReviews({ id, limit: 150 });
    const { confusion, random, correctedRate } = await api.getAlignment({ id });
    expect(total(confusion)).toBe(12);
    expect(total(random.confusion)).toBeLessThan(3);
    expect(correctedRate).toBeNull();
  });

  test("a draw is a quarter matches, mixed, then hard cases, and the same when asked for again", async () => {
    const { reviews } = await api.drawReviews({ id });
    const verdicts = reviews.slice(0, 50).map(({ sessionId }) => judgeMatches(trial, sessionId));
    expect(reviews.slice(0, 50).every(({ draw }) => draw === "random")).toBe(true);
    expect(verdicts.filter(Boolean)).toHaveLength(13);
    expect(verdicts.lastIndexOf(true)).toBeGreaterThan(verdicts.indexOf(false));
    expect(reviews.slice(50).map(({ draw, sessionId }) => [draw, isUnsure(sessionId)])).toEqual(
      Array(Math.max(1, reviews.length - 50)).fill(["near_miss", true]),
    );
    expect(reviews.filter(({ sessionId }) => chosen.includes(sessionId))).toEqual([]);
    expect(await api.drawReviews({ id })).toEqual({ reviews });
  });

  test("the corrected interval holds the true rate where the raw one does not", async () => {
    for (const { sessionId } of (await api.drawReviews({ id })).reviews) await label(sessionId);
    const { rate, correctedRate, confusion, slices, labels } = await api.getAlignment({ id });
    expect([covers(correctedRate, trial.trueRate), covers(rate, trial.trueRate)]).toEqual([true, false]);

    const labelled = (await api.listLabels({ id })).labels.map(({ sessionId }) => sessionId);
    const wrong = labelled.filter((session) => judgeMatches(trial, session) !== reallyFails(trial, session));
    const falseMatches = wrong.filter((session) => judgeMatches(trial, session)).length;
    expect(confusion).toMatchObject({ falsePositive: falseMatches, falseNegative: wrong.length - falseMatches });
    expect(total(confusion)).toBe(labels);
    expect(slices).toMatchObject([
      { key: "v1", disagreements: wrong.filter((session) => /[13579]$/.test(session)).length },
      { key: null, disagreements: wrong.filter((session) => /[02468]$/.test(session)).length },
    ]);
    expect(await api.getSignal({ id })).toMatchObject({ warnings: [], alignment: { calibrated: true, correctedRate } });
    expect((await api.listSignals({})).signals.find((signal) => signal.id === id)).toMatchObject({
      correctedRate,
      estimatedMatched: { value: Math.round(200 * correctedRate!.value) },
    });
  });

  test("labels of another period do not correct this one", async () => {
    expect(await api.getAlignment({ id, since: "10m" })).toMatchObject({ correctedRate: null, calibrated: false });
  });

  test("a new version is scored against the labels, which neither raise its rate nor calibrate it", async () => {
    await api.applySignal(rude("Perfect."));
    await api.flush();
    expect(await api.getAlignment({ id })).toMatchObject({
      detectorVersion: 2,
      unscored: 0,
      precision: { value: 1 },
      recall: { value: 1 },
      rate: null,
      calibrated: false,
    });
    await api.startBackfill({ id });
    while (await advanceBackfills(server.context));
    await api.flush();
    expect(mock.requests).toHaveLength(2 * sessions.length);
  });

  test("the sessions on which the two versions differ are the disputed ones", async () => {
    const hard = (await api.drawReviews({ id, limit: 20 })).reviews.slice(20);
    expect(hard).toHaveLength(5);
    for (const { draw, sessionId } of hard) {
      expect([draw, judgeMatches(trial, sessionId)]).toEqual(["disputed", !reallyFails(trial, sessionId)]);
    }
  });
});

test("labels are the verdicts of a signal with no detector, and a later label replaces an earlier one", async () => {
  const counts = async () => (await api.getSignal({ id: "by-hand" })).sessions;
  await api.labelSession({ id: "by-hand", session: "s1", match: true, note: "Wrong tone." });
  expect(await counts()).toMatchObject({ evaluated: 200, matched: 1 });
  expect((await api.listOccurrences({ id: "by-hand" })).occurrences).toMatchObject([{ reason: "Wrong tone." }]);
  await api.labelSession({ id: "by-hand", session: "s1", match: false });
  expect(await counts()).toMatchObject({ evaluated: 200, matched: 0 });
  await expect(api.drawReviews({ id: "by-hand" })).rejects.toThrow("no detector to calibrate");
});

describe("the commands", () => {
  const signals = (args, input?) => runCli([...args, "--url", server.url], { input });

  test("calibrate saves each answer, shows the detector's only afterwards, and ends with the figures", async () => {
    const { code, stdout } = await signals(["calibrate", "rule", "--limit", "8"], "what\nY too curt\r\ns\nf\nno\n");
    expect(code).toBe(0);
    expect(stdout).toMatch(/^── 1 of 8, drawn at random.*The agent shows rule\..*The detector: .*4 of 8/s);
    expect(stdout).toMatch(/2 labels.*PERSON: MATCH.*Precision.*Corrected rate.*it takes 50.*DISAGREEMENT/s);
    const { labels } = await api.listLabels({ id: "rule" });
    expect(labels).toMatchObject([
      { match: false, draw: "random" },
      { match: true, draw: "random", note: "too curt" },
    ]);
  });

  test("label takes match or no-match, for a session that exists", async () => {
    expect((await signals(["label", "rule", "s10", "No-Match"])).stdout).toBe(
      "Labelled s10 as no match for rule.\nThe detector: match\n",
    );
    expect(await signals(["label", "rule", "s10", "maybe"])).toMatchObject({ code: 2 });
    expect((await signals(["label", "rule", "nope", "match"])).stderr).toContain('There is no session "nope"');
  });
});
