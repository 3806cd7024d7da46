/** The stories that the alert's constants for users, cohorts, releases, creep and metrics were chosen on. */
import { BUCKET_MS } from "../../src/alerts/deciding/counts.js";
import { clockOf } from "../../src/alerts/deciding/local-time.js";
import type { Random } from "../../src/demo/random.js";
import { DAY_MS, HOUR_MS } from "../../src/schemas/time.js";
import { normal } from "./draws.js";
import { DAY, SCENARIOS, START_MS } from "./scenarios.js";
import { events, MEDIUM, type Part, type Parts, SMALL, type Story } from "./stories.js";

const EVERYONE: Part[] = [{ share: 1 }];

/** New York's clocks go forward on the 70th day. */
function nightlyJob(): Parts {
  const clock = clockOf("America/New_York");
  return (index) => {
    const hour = Math.floor((clock(START_MS + index * BUCKET_MS) % DAY_MS) / HOUR_MS);
    return [{ share: 1, times: hour === 3 ? 4 : 1 }];
  };
}

const canaryAt =
  (times: number, share = 0.05) =>
  (): Parts =>
  (_, since) => [
    { share: since < 0 ? 1 : 1 - share, labels: { release: "1" } },
    { share: since < 0 ? 0 : share, times, labels: { release: "2" } },
  ];

/** A release every so many days, which takes 5% of the traffic for the first half of that time. */
function soundReleases(index: number, everyDays: number): Part[] {
  const release = Math.floor(index / (everyDays * DAY));
  const share = index % (everyDays * DAY) < (everyDays * DAY) / 2 ? 0.05 : 1;
  return [
    { share, labels: { release: `${release + 1}` } },
    { share: 1 - share, labels: { release: `${release}` } },
  ];
}

const REGIONS = [0.5, 0.25, 0.15, 0.08, 0.02];

function everyWatch(): Parts {
  let parts: Part[] = [];
  return (index) => {
    if (index % DAY) return parts;
    parts = soundReleases(index, 4).flatMap(({ share = 0, labels }) =>
      REGIONS.map((part, region) => ({ share: share * part, labels: { ...labels, region: `r${region}` } })),
    );
    return parts;
  };
}

const rising = (times: number) => (): Parts => (_, since) => [{ share: 1, times: since < 0 ? 1 : times }];
/** A few users who make all the sessions, the busiest a quarter of them. */
const REGULARS = Array.from({ length: 24 }, (_, rank) => ({ user: `u${rank}`, share: 1 / (rank + 1) / 3.776 }));
const lognormal = (sigma: number) => (random: Random) => Math.exp(sigma * normal(random));
const METRIC = { rate: 0.1, perDay: 10_000 };

export const STORIES = {
  steady: { about: "1% of 10,000", base: SMALL, parts: () => () => EVERYONE, target: { pages: 1 } },
  stuckUser: {
    about: "steady, and about every two weeks one user makes 40 failing sessions in two hours",
    base: SMALL,
    parts(random) {
      const stuck = events(random, { everyDays: 14, hours: 2 });
      return (index) => {
        const user = stuck(index);
        return user ? [...EVERYONE, { sessions: 40 / 24, rate: 1, user: `u${user}` }] : EVERYONE;
      };
    },
    target: { pages: 1.2 },
  },
  regulars: {
    about: "steady, and 24 users make all the sessions",
    base: SMALL,
    parts: () => () => REGULARS,
    target: { pages: 1 },
  },
  cohortSurge: {
    about: "steady, and about every two weeks a cohort at 10% goes from 2% to half of the traffic for four hours",
    base: SMALL,
    parts(random) {
      const surge = events(random, { everyDays: 14, hours: 4 });
      return (index) => {
        const share = surge(index) ? 0.5 : 0.02;
        return [
          { share, rate: 0.1, labels: { plan: "trial" } },
          { share: 1 - share, labels: { plan: "paid" } },
        ];
      };
    },
    target: { pages: 1.5 },
  },
  clockChange: {
    about: "2% of 50,000, ×4 for an hour each night, which moves with daylight saving time. `timeZone` is set",
    base: { rate: 0.02, perDay: 50_000 },
    parts: nightlyJob,
    timeZone: "America/New_York",
    target: { pages: 1.2 },
  },
  clockChangeUtc: {
    about: "clockChange without `timeZone`",
    base: { rate: 0.02, perDay: 50_000 },
    parts: nightlyJob,
    target: { pages: 3 },
  },
  everyWatch: {
    about: "steady, in five cohorts, with a sound canary every four days",
    base: SMALL,
    parts: everyWatch,
    target: { pages: 1 },
  },
  everyWatchMixed: {
    about: "everyWatch on the traffic of mixed",
    base: SCENARIOS.mixed,
    parts: everyWatch,
    target: { pages: 1 },
  },
  steadyCost: {
    about: "A lognormal metric with sigma 1.5, at 10,000 a day",
    base: METRIC,
    metric: lognormal(1.5),
    parts: () => () => EVERYONE,
    target: { pages: 1 },
  },
  doubling: {
    about: "1% of 20,000 doubles",
    base: MEDIUM,
    parts: rising(2),
    withinDays: 1,
    target: { caught: 0.99, medianHours: 3.8 },
  },
  oneIdForAll: {
    about: "doubling, and every session has the same user id",
    base: MEDIUM,
    parts: () => (_, since) => [{ share: 1, user: "anonymous", times: since < 0 ? 1 : 2 }],
    withinDays: 1,
    target: { caught: 0.99, medianHours: 3.8 },
  },
  regularsDouble: {
    about: "doubling, and 24 users make all the sessions",
    base: MEDIUM,
    parts: () => (_, since) => (since < 0 ? REGULARS : REGULARS.map((part) => ({ ...part, times: 2 }))),
    withinDays: 1,
    target: { caught: 0.99, medianHours: 3.8 },
  },
  canary5: {
    about: "A new release takes 5% of that traffic, and fails at 5%",
    base: MEDIUM,
    parts: canaryAt(5),
    withinDays: 1,
    target: { caught: 0.9, medianHours: 8 },
  },
  canary10: {
    about: "The same, failing at 10%",
    base: MEDIUM,
    parts: canaryAt(10),
    withinDays: 1,
    target: { caught: 0.99, medianHours: 3 },
  },
  cohortFails: {
    about: "A cohort with 2% of that traffic goes from 1% to 30%",
    base: MEDIUM,
    parts: () => (_, since) => [
      { share: 0.02, times: since < 0 ? 1 : 30, labels: { locale: "de" } },
      { share: 0.98, labels: { locale: "en" } },
    ],
    withinDays: 1,
    target: { caught: 0.99, medianHours: 3 },
  },
  creep: {
    about: "The rate creeps to three times in eight weeks, and has doubled after four",
    base: MEDIUM,
    parts: () => (_, since) => [{ share: 1, times: 1 + Math.max(0, since) / (28 * DAY) }],
    withinDays: 28,
    target: { caught: 0.9 },
  },
  compoundCreep: {
    about: "The same by 2% a day, so that it has doubled after five",
    base: MEDIUM,
    parts: () => (_, since) => [{ share: 1, times: 3 ** (Math.max(0, since) / (56 * DAY)) }],
    withinDays: 35,
    target: { caught: 0.9 },
  },
  costRise: {
    about: "steadyCost rises by 50%",
    base: METRIC,
    metric: lognormal(1.5),
    parts: rising(1.5),
    withinDays: 1,
    target: { caught: 0.99, medianHours: 2 },
  },
} satisfies Record<string, Story>;
