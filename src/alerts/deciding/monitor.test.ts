import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { SCENARIOS, START_MS } from "../../../bench/alerts/scenarios.js";
import { delays, falseAlarms, median, shareWithin } from "../../../bench/alerts/trials.js";
import { AlertPolicy } from "../../schemas/signal.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../schemas/time.js";
import { BUCKET_MS } from "./counts.js";
import { incidentsOf } from "./incidents.js";
import { Monitor, newMonitor, replay } from "./monitor.js";
import { sensitivityOf } from "./sensitivity.js";
import { tuningOf } from "./tuning.js";

type Shape = [lengthMs: number, evaluated: number, matched: number];

function timeline(shapes: Shape[], policy = {}) {
  const buckets = shapes
    .flatMap(([lengthMs, evaluated, matched]) => Array(lengthMs / BUCKET_MS).fill([evaluated, matched]))
    .map(([evaluated, matched], index) => ({
      startMs: START_MS + index * BUCKET_MS,
      evaluated,
      matched,
      liveEvaluated: evaluated,
      liveMatched: matched,
    }));
  return { buckets, tuning: tuningOf(AlertPolicy.parse(policy)), throughMs: START_MS + buckets.length * BUCKET_MS };
}

const run = (shapes: Shape[], policy = {}) => replay(newMonitor({ atMs: START_MS }), timeline(shapes, policy));
const USUAL: Shape = [3 * DAY_MS, 100, 5];
const minutesAfterUsual = (atMs: number | null) => (atMs! - START_MS - USUAL[0]) / MINUTE_MS;

describe("persistence", () => {
  test.each([
    ["0s", 10],
    ["10m", 20],
    ["1h", 70],
  ])("with for %s, a flood fires after %i minutes", (forTime, minutes) => {
    const { episodes } = run([USUAL, [2 * HOUR_MS, 100, 90]], { for: forTime });
    expect(episodes.map((episode) => minutesAfterUsual(episode.openedMs))).toEqual([minutes]);
  });

  test("one storm does not fire, however large", () => {
    expect(run([USUAL, [BUCKET_MS, 5000, 5000], [HOUR_MS, 100, 5]], { for: "0s" }).episodes).toEqual([]);
  });

  test("keepFiringFor delays the recovery by its length", () => {
    const closed = (keepFiringFor: string) =>
      run([USUAL, [HOUR_MS, 100, 90], [6 * HOUR_MS, 100, 5]], { keepFiringFor }).episodes[0]!.closedMs!;
    expect(closed("2h") - closed("0s")).toBe(2 * HOUR_MS);
  });

  test("minSessions holds back the rise and the ceiling alike", () => {
    const shapes: Shape[] = [USUAL, [3 * HOUR_MS, 1, 1]];
    expect(run(shapes, { minSessions: 30 }).episodes).toHaveLength(1);
    expect(run(shapes, { minSessions: 40, above: 0.99 }).episodes).toEqual([]);
  });

  test("episodes within the cooldown are one incident", () => {
    const flap: Shape[] = [
      [HOUR_MS, 100, 90],
      [90 * MINUTE_MS, 100, 0],
    ];
    const { episodes } = run([USUAL, ...flap, ...flap]);
    expect(incidentsOf(episodes, 10 * MINUTE_MS, timeline([]).tuning)).toHaveLength(2);
    expect(incidentsOf(episodes, 2 * HOUR_MS, timeline([]).tuning)).toMatchObject([
      { closedMs: episodes[1]!.closedMs },
    ]);
  });
});

describe("a rate that fell", () => {
  const BEFORE: Shape = [20 * DAY_MS + 5 * HOUR_MS, 10, 3];
  const RISE: Shape = [3 * HOUR_MS, 10, 3];

  test.each([4, 25])("is the baseline %i days later", (days) => {
    expect(run([BEFORE, [days * DAY_MS, 10, 1], RISE]).episodes).toHaveLength(1);
  });

  test("for only two days may come back", () => {
    expect(run([BEFORE, [2 * DAY_MS, 10, 1], [3 * DAY_MS, 10, 3]]).episodes).toEqual([]);
  });

  test("does not slow the alert on a target", () => {
    const options = timeline([BEFORE, [2 * DAY_MS, 20, 1], RISE]);
    const target = { rate: 0.1, sinceMs: START_MS + BEFORE[0] };
    for (const bucket of options.buckets)
      if (bucket.startMs < target.sinceMs) bucket.liveEvaluated = bucket.liveMatched = 0;
    expect(replay(newMonitor({ atMs: START_MS }), { ...options, target }).episodes).toHaveLength(1);
  });
});

test("the ceiling fires with no baseline, also on traffic too thin to fill an hour", () => {
  const trickle = Array.from({ length: 30 }, (_, index): Shape[] => [
    [BUCKET_MS, 1, index % 2],
    [25 * MINUTE_MS, 0, 0],
  ]).flat();
  expect(run(trickle).episodes).toEqual([]);
  expect(run(trickle, { above: 0.25 }).episodes).toMatchObject([{ cause: "ceiling" }]);
});

test("a signal that matches every session from the start has no rise", () => {
  const { episodes, monitor } = run([[20 * DAY_MS, 10, 10]]);
  expect(episodes).toEqual([]);
  expect(sensitivityOf(monitor.usual, timeline([]).tuning).note).toContain("would not fire");
});

test("an incident stays out of the baseline, so a later doubling is caught", () => {
  const { episodes } = run([USUAL, USUAL, USUAL, [DAY_MS, 100, 25], [13 * DAY_MS, 100, 5], [3 * HOUR_MS, 100, 10]]);
  expect(episodes).toMatchObject([{}, { closedMs: null, baselineRate: expect.closeTo(0.05, 3) }]);
});

test("a rise that comes every week pages twice, and is then the pattern", () => {
  const week: Shape[] = [
    [4 * DAY_MS, 100, 5],
    [DAY_MS, 100, 12],
    [2 * DAY_MS, 100, 5],
  ];
  const { episodes, monitor } = run(Array(6).fill(week).flat());
  expect(episodes).toHaveLength(2);
  expect(monitor.usual.baseline!.pattern).toBe("weekly");
});

test("stopping anywhere, storing the state and going on gives what one replay gives", () => {
  const shape = fc
    .tuple(fc.integer({ min: 1, max: 700 }), fc.constantFrom(0, 1, 30, 5000), fc.constantFrom(0, 0.03, 0.5, 1))
    .map(([length, evaluated, rate]): Shape => [length * BUCKET_MS, evaluated, Math.round(evaluated * rate)]);
  const policy = fc.record({ shift: fc.constantFrom(1.01, 2, 1000), above: fc.constantFrom(undefined, 0.4) });
  fc.assert(
    fc.property(fc.array(shape, { minLength: 1, maxLength: 14 }), policy, fc.nat(), (shapes, chosen, stop) => {
      const options = timeline(shapes, chosen);
      const throughMs = START_MS + (stop % options.buckets.length) * BUCKET_MS;
      const first = replay(newMonitor({ atMs: START_MS }), { ...options, throughMs });
      const stored = Monitor.parse(JSON.parse(JSON.stringify(first.monitor)));
      expect(replay(stored, options).monitor).toEqual(Monitor.parse(run(shapes, chosen).monitor));
    }),
    { seed: 5, numRuns: 60 },
  );
});

describe("on the benchmark's traffic", () => {
  const entries = [
    { name: "Signals", strictness: 1 },
    { name: "Textbook", strictness: 1 },
  ] as const;

  test("a seasonal, bursty rate keeps to the false-alarm budget, where a plain CUSUM does not", () => {
    const [own, textbook] = falseAlarms([...entries], { scenario: SCENARIOS.mixed, count: 5, seed: "test" });
    expect(own!.per90Days).toBeLessThanOrEqual(1);
    expect(textbook!.per90Days).toBeGreaterThan(30);
  });

  test("a doubling is caught in spite of a weekly pattern", () => {
    const shifts = { changes: [(rate: number) => 2 * rate], fromHour: 0, toHour: 168 };
    const hours = delays([entries[0]], { scenario: SCENARIOS.monday, count: 10, seed: "test" }, shifts)[0]![0]!;
    expect(shareWithin(hours, 24)).toBe(1);
    expect(median(hours)).toBeLessThan(3);
  });
});
