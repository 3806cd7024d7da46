import { expect, test } from "vitest";
import { SCENARIOS } from "../../test/support/calibration-trials.js";
import { simulateCalibrations } from "../../test/support/simulated-calibration.js";
import { correctedRate, precisionOf, recallOf, weightedRecall } from "./correction.js";

const none = { truePositive: 0, falsePositive: 0, falseNegative: 0, trueNegative: 0 };

test.each(SCENARIOS)("the corrected interval covers the truth with 50 labels: %j", (scenario) => {
  const { corrected, raw, recallCoverage } = simulateCalibrations(scenario, 50, 1500);
  expect(corrected.coverage).toBeGreaterThanOrEqual(0.92);
  expect(raw.coverage).toBeLessThan(0.9);
  expect(recallCoverage).toBeGreaterThanOrEqual(0.92);
});

test("labels are weighted by how common their verdict is", () => {
  const verdicts = { matched: 100, evaluated: 1000 };
  const labels = { truePositive: 8, falsePositive: 2, falseNegative: 1, trueNegative: 29 };
  expect(correctedRate(verdicts, labels)!.value).toBeCloseTo(0.1 * 0.8 + 0.9 / 30);
  expect(weightedRecall(verdicts, labels)!.value).toBeCloseTo(0.08 / 0.11);
  expect(recallOf(labels)!.value).toBeCloseTo(8 / 9);
});

test("an empty class is unknown, unless the detector never gave that verdict", () => {
  const rejections = { ...none, trueNegative: 50 };
  const some = { matched: 5, evaluated: 1000 };
  expect([precisionOf(rejections), recallOf(rejections), weightedRecall(some, rejections)]).toEqual([null, null, null]);
  expect(correctedRate(some, rejections)).toBeNull();
  expect(correctedRate({ matched: 0, evaluated: 0 }, none)).toBeNull();
  expect(correctedRate({ matched: 0, evaluated: 1000 }, rejections)).toEqual({
    value: 0,
    low: 0,
    high: expect.closeTo(0.0715, 3),
  });
  expect(correctedRate({ matched: 9, evaluated: 9 }, { ...none, truePositive: 9 })).toMatchObject({ value: 1 });
});
