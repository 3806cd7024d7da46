/** Stories that were written before the alert's constants were chosen, and that played no part in choosing them. */
import { normal } from "./draws.js";
import { DAY, HOUR } from "./scenarios.js";
import { events, MEDIUM, type Part, SMALL, type Story } from "./stories.js";

const hourOfDay = (index: number): number => (index % DAY) / HOUR;

export const HELD_OUT = {
  brokenMonitor: {
    about: "0.3% of 3,000. About monthly, one account runs a failing probe every 15 minutes for three days",
    base: { rate: 0.003, perDay: 3000 },
    parts(random) {
      const probe = events(random, { everyDays: 30, hours: 72 });
      return (index) => [{ share: 1 }, { sessions: probe(index) ? 1 / 3 : 0, rate: 1, user: "probe" }];
    },
  },
  twoServices: {
    about: "Two services, at 0.5% and 6% of 30,000. Each has a sound canary every few days, and a wobble of 0.2",
    base: { rate: 0.005, perDay: 30_000, wobble: { sigma: 0.2, hours: 6 } },
    parts: () => (index) =>
      [
        { service: "chat", share: 0.85, times: 1, everyDays: 3 },
        { service: "refunds", share: 0.15, times: 12, everyDays: 4 },
      ].flatMap(({ everyDays, share, ...part }): Part[] => {
        const release = Math.floor(index / (everyDays * DAY));
        const taken = index % (everyDays * DAY) < DAY ? 0.1 : 1;
        return [
          { ...part, share: share * taken, labels: { release: `${release + 1}` } },
          { ...part, share: share * (1 - taken), labels: { release: `${release}` } },
        ];
      }),
  },
  growingTenant: {
    about: "2% of 15,000. A tenant that fails at 8% grows from 3% to 45% of the traffic in four months",
    base: { rate: 0.02, perDay: 15_000 },
    parts: () => (index) => {
      const share = 0.03 + (0.42 * index) / (120 * DAY);
      return [
        { share, times: 4, labels: { tenant: "large" } },
        { share: 1 - share, labels: { tenant: "others" } },
      ];
    },
  },
  manyCohorts: {
    about: "1.5% of 40,000 in 12 locales, with rates from 0.5 to 3 times that, each busy at its own hours, and bursts",
    base: { rate: 0.015, perDay: 40_000, burst: 0.4 },
    parts: () => (index) =>
      Array.from({ length: 12 }, (_, locale) => ({
        share: ((1 + 0.8 * Math.cos((2 * Math.PI * (hourOfDay(index) - 2 * locale)) / 24)) / (locale + 1)) * 0.32,
        times: 0.5 + ((locale * 5) % 12) * 0.23,
        labels: { locale: `l${locale}` },
      })),
  },
  slowEvenings: {
    about: "Latency at 8,000 a day, lognormal 0.8, 30% higher each evening, with a wobble of 0.08 over 4 h",
    base: {
      rate: 0.1,
      perDay: 8000,
      pattern: (hour) => (hour % 24 >= 17 && hour % 24 < 22 ? 1.3 : 1),
      wobble: { sigma: 0.08, hours: 4 },
    },
    metric: (random) => Math.exp(0.8 * normal(random)),
    parts: () => () => [{ share: 1 }],
  },
  fewHeavyUsers: {
    about: "2% of 6,000, all from eight users. The rate triples for all of them",
    base: { rate: 0.02, perDay: 6000 },
    parts: () => (_, since) =>
      Array.from({ length: 8 }, (_, user) => ({ share: 1 / 8, user: `u${user}`, times: since < 0 ? 1 : 3 })),
    withinDays: 1,
  },
  promptInRoughWater: {
    about: "2% of 30,000, burst 0.8, wobble 0.35 over 8 h. A new prompt takes 15% and fails three times as often",
    base: { rate: 0.02, perDay: 30_000, burst: 0.8, wobble: { sigma: 0.35, hours: 8 } },
    parts: () => (_, since) => [
      { share: since < 0 ? 1 : 0.85, labels: { promptVersion: "7" } },
      { share: since < 0 ? 0 : 0.15, times: 3, labels: { promptVersion: "8" } },
    ],
    withinDays: 1,
  },
  riseBehindMix: {
    about: "1% of 20,000. A cohort at 6% grows from 5% to 30% of the traffic, and all rates go to 2.5 times their own",
    base: MEDIUM,
    parts: () => (_, since) => [
      { share: since < 0 ? 0.05 : 0.3, times: since < 0 ? 6 : 15, labels: { plan: "trial" } },
      { share: since < 0 ? 0.95 : 0.7, times: since < 0 ? 1 : 2.5, labels: { plan: "paid" } },
    ],
    withinDays: 1,
  },
  wobblyCreep: {
    about: "1% of 10,000, wobble 0.15 over 12 h. The rate grows by 12% each week, and has doubled after 43 days",
    base: { ...SMALL, wobble: { sigma: 0.15, hours: 12 } },
    parts: () => (_, since) => [{ share: 1, times: 1.12 ** (Math.max(0, since) / (7 * DAY)) }],
    withinDays: 43,
  },
  runawayTail: {
    about: "Cost at 5,000 a day, Pareto 2. One session in eight starts to loop, and costs six times as much",
    base: { rate: 0.1, perDay: 5000 },
    metric: (random) => (1 - random.next()) ** -0.5,
    parts: () => (_, since) => [{ share: 7 / 8 }, { share: 1 / 8, times: since < 0 ? 1 : 6 }],
    withinDays: 1,
  },
} satisfies Record<string, Story>;
