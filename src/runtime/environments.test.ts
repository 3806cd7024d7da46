import { expect, test } from "vitest";
import { DAY_MS } from "../schemas/time.js";
import { isProduction, watchedEnvironments } from "./environments.js";

test.each(["", "production", "prod-eu", "live", "latest", "devices", "social", "backstage", "Précis"])(
  "%j is production",
  (name) => expect(isProduction(name)).toBe(true),
);

test.each(["staging", "STAGING", "sTaGe", "eu-dev", "qa2", "pr_123_preview", "euStaging", "UATEurope", "prod.test"])(
  "%j is not production",
  (name) => expect(isProduction(name)).toBe(false),
);

const nowMs = 100 * DAY_MS;
const seen = (environment: string, daysAgo: number) => ({ environment, lastSeenMs: nowMs - daysAgo * DAY_MS });
const watched = (rule: object) =>
  ["prod", "canary", "staging", "dev"].filter(watchedEnvironments({ seen: [], nowMs, ...rule }));

test("all traffic counts until production has some, and again after a week with none", () => {
  expect(watched({ seen: [seen("dev", 0)] })).toHaveLength(4);
  expect(watched({ seen: [seen("dev", 0), seen("prod", 6.9)] })).toEqual(["prod", "canary"]);
  expect(watched({ seen: [seen("dev", 0), seen("prod", 7.1)] })).toHaveLength(4);
});

test("the settings replace the rule of words, and a signal's own list replaces both", () => {
  const rule = { seen: [seen("prod", 0)], production: ["Prod", "staging"] };
  expect(watched(rule)).toEqual(["prod", "staging"]);
  expect(watched({ ...rule, environments: ["dev"] })).toEqual(["dev"]);
  expect(watched({ environments: ["dev"] })).toEqual(["dev"]);
});
