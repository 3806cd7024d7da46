import { expect, test } from "vitest";
import { MINUTE_MS, SECOND_MS } from "../schemas/time.js";
import { Timers } from "./timers.js";

const START_MS = 1e12;
const trace = { id: "t", pieces: 1, state: "rooted", named: true, isFirst: true, activeMs: START_MS, bytes: 1000 };

function script(quietMs = MINUTE_MS) {
  const timers = new Timers(quietMs, 0);
  return {
    timers,
    hear(key, afterMs, fields = {}, isReplay = false) {
      const nowMs = START_MS + afterMs;
      timers.hear(timers.nextOffset, [{ key, atMs: nowMs, trace: { ...trace, ...fields } }], { nowMs, isReplay });
    },
    take: (afterMs) => timers.take(START_MS + afterMs, () => true),
    finish: (entry, afterMs = 0, bytes = 0) => timers.finish(entry, { bytes, nowMs: START_MS + afterMs }),
    position: () => timers.backlog(START_MS).position,
  };
}

test("the log is committed no further than its oldest change that is not evaluated", () => {
  const { hear, take, finish, position, timers } = script();
  hear("a", 0);
  hear("b", 1000);
  const [a, b] = take(2 * MINUTE_MS);
  hear("a", 2 * MINUTE_MS, { pieces: 2 });
  expect(take(10 * MINUTE_MS)).toEqual([]);
  finish(b);
  expect(position()).toBe(0);
  timers.retry(a);
  timers.hurry();
  const [again] = take(2 * MINUTE_MS);
  expect([position(), again.traces.get("t").pieces]).toEqual([0, 2]);
  finish(again);
  expect(position()).toBe(3);
});

test("a trace that finds its session leaves nothing to evaluate, unless an earlier owner may have", () => {
  for (const isReplay of [false, true]) {
    const { hear, take } = script();
    hear("lone", 0, { state: "rootless", named: false }, isReplay);
    hear("lone", 1000, { state: "gone", named: false, pieces: 2, isFirst: false }, isReplay);
    expect(take(1000)).toHaveLength(Number(isReplay));
  }
});

test("a session is not quiet just because its changes have not been heard yet", () => {
  const { hear, take, timers } = script();
  hear("a", 0);
  timers.behindAtMs = START_MS + 1000;
  expect(take(10 * MINUTE_MS)).toEqual([]);
});

test("ten times the turns cost about ten times the evaluation", () => {
  function costOf(turns) {
    const { hear, take, finish } = script(SECOND_MS);
    let cost = 0;
    for (let turn = 1; turn <= turns; turn++) {
      hear("long", turn * 3000, { id: `${turn}`, bytes: 2000 });
      for (const entry of take(turn * 3000 + 2000)) {
        finish(entry, turn * 3000 + 2000, turn * 2000);
        cost += turn;
      }
    }
    return cost;
  }
  expect(costOf(2000) / costOf(200)).toBeLessThan(12);
});
