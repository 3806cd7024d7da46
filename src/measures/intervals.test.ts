import { expect, test } from "vitest";
import { difference, estimateMatched, wilson } from "./intervals.js";

const rounded = (rate) => [rate.low, rate.high].map((bound) => Number(bound.toFixed(4)));

// The worked examples of Newcombe's two 1998 papers in Statistics in Medicine.
test.each([
  [81, 263, [0.2553, 0.3662]],
  [0, 20, [0, 0.1611]],
  [1, 29, [0.0061, 0.1718]],
])("the Wilson interval of %i in %i", (matched, evaluated, bounds) => {
  expect(rounded(wilson(matched, evaluated))).toEqual(bounds);
});

test("the interval of a difference", () => {
  expect(rounded(difference(wilson(48, 80), wilson(56, 70)))).toEqual([0.0524, 0.3339]);
});

test("nothing evaluated has no rate", () => {
  expect(wilson(0, 0)).toBeNull();
});

test("only a sampled detector has an estimated total, which is never under what was seen", () => {
  const counts = { matched: 10, evaluated: 100, eligible: 500 };
  expect(estimateMatched(counts, 1)).toBeNull();
  expect(estimateMatched(counts, 0.2)).toEqual({ value: 50, low: 32, high: 80 });
});
