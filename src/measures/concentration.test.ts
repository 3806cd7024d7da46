import { expect, test } from "vitest";
import { Random } from "../demo/random.js";
import { concentrationOf } from "./concentration.js";

/** Slices by release, from [matched, evaluated] pairs, with the total that goes with them. */
function counts(releases: Record<string, number[]>) {
  const slices = Object.entries(releases).map(([key, [matched = 0, evaluated = 0]]) => ({
    by: "release",
    key,
    matched,
    evaluated,
  }));
  const sum = (name: "matched" | "evaluated") => slices.reduce((total, slice) => total + slice[name], 0);
  return [...slices, { by: "environment", key: "", matched: sum("matched"), evaluated: sum("evaluated") }];
}

test("a slice that holds the excess is named, with the rest beside it", () => {
  expect(concentrationOf(counts({ v1: [10, 500], v2: [30, 200] }))).toMatchObject({
    key: "v2",
    rest: { matched: 10, evaluated: 500 },
  });
});

test("a slice that always failed more often is no news", () => {
  const baseline = counts({ v1: [100, 10_000], v2: [500, 10_000] });
  expect(concentrationOf(counts({ v1: [20, 1000], v2: [100, 1000] }), { baseline })).toBeNull();
  expect(concentrationOf(counts({ v1: [60, 1000], v2: [50, 1000] }), { baseline })).toMatchObject({ key: "v1" });
});

test("a release that replaced the old one outright is held against the baseline", () => {
  expect(concentrationOf(counts({ v2: [30, 200] }), { baseline: counts({ v1: [100, 5000] }) })).toMatchObject({
    key: "v2",
  });
});

test("a new release is not blamed for a rise that the old one shares", () => {
  const baseline = counts({ v1: [100, 5000] });
  expect(concentrationOf(counts({ v1: [0, 9], v2: [14, 70] }), { baseline })).toMatchObject({ key: "v2" });
  expect(concentrationOf(counts({ v1: [8, 40], v2: [14, 70] }), { baseline })).toBeNull();
});

test("among 30 slices that are all alike, one is named in at most 1% of trials", () => {
  const random = new Random(1);
  const draw = () => [Array.from({ length: 50 }, () => random.next()).filter((chance) => chance < 0.1).length, 50];
  const trials = Array.from({ length: 500 }, () =>
    concentrationOf(counts(Object.fromEntries(Array.from({ length: 30 }, (_, key) => [`v${key}`, draw()])))),
  );
  expect(trials.filter(Boolean).length).toBeLessThanOrEqual(5);
});

test("a slice that the rule implies is no culprit, and nor is a tool that goes with it", () => {
  const tools = [
    { by: "tool", key: "pay", matched: 44, evaluated: 44 },
    { by: "tool", key: "cart", matched: 44, evaluated: 50 },
  ];
  const detector = { rule: 'toolCalls.exists(t, t.name == "pay")' };
  expect(concentrationOf([...counts({ v1: [5, 200], v2: [39, 101] }), ...tools], { detector })).toMatchObject({
    key: "v2",
  });
  const even = [...counts({ v1: [44, 301] }), ...tools];
  expect(concentrationOf(even, { detector })).toBeNull();
  expect(concentrationOf(even, { detector: { rule: "toolCalls.filter(t, t.failed)" } })).toMatchObject({ key: "pay" });
});

test("the rest is of the same hours, and earlier traffic stands apart", () => {
  expect(concentrationOf(counts({ v1: [0, 3], v2: [17, 44] }), { baseline: counts({ v1: [5, 400] }) })).toMatchObject({
    rest: { evaluated: 3 },
    earlier: { evaluated: 400, matched: 5 },
  });
});
