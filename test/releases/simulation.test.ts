/** A few trials of the canary's simulation, on less traffic. docs/releases.md has the full table. */
import { expect, test } from "vitest";
import { USUAL } from "../../bench/canary/traffic.js";
import { equalReleases, falsePasses, sessionsToWorse } from "../../bench/canary/trials.js";

const world = { ...USUAL, sessionsPerDay: 60_000 };

test("equal releases pass within 5,000 sessions, and are not called worse", () => {
  const { falseWorse, sessionsToPass } = equalReleases(world, 5);
  expect(falseWorse).toBe(0);
  expect(sessionsToPass).toBeLessThanOrEqual(5000);
});

test("a signal just over its limit seldom passes", () => {
  expect(falsePasses(world, 20)).toBeLessThanOrEqual(0.05);
});

test("a rise from 2% to 6% is stopped within 500 sessions", () => {
  expect(sessionsToWorse(world, 31)).toBeLessThanOrEqual(500);
});
