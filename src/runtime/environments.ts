/** Which environments count as production. Only those feed alerts and regress a resolved signal. */
import { DAY_MS } from "../schemas/time.js";

const NOT_PRODUCTION = new Set([
  "staging",
  "stage",
  "dev",
  "development",
  "test",
  "testing",
  "qa",
  "uat",
  "local",
  "preview",
  "sandbox",
  "ci",
]);

/** After this long without production traffic all traffic counts, so that a trial on a laptop still pages. */
const PRODUCTION_SILENCE_MS = 7 * DAY_MS;

/** A word is a run of letters, or a part of one in camel case: "qa2-eu" and "euStaging" are not production. */
function wordsOf(name: string): string[] {
  const runs = name.match(/\p{L}+/gu) ?? [];
  const parts = name.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+/gu) ?? [];
  return [...runs, ...parts].map((word) => word.toLowerCase());
}

const isListed = (environment: string, names: readonly string[]): boolean =>
  names.some((name) => name.toLowerCase() === environment.toLowerCase());

/** `production` is the list in `signals.yaml`, which replaces the rule of words. A span with no environment has "". */
export function isProduction(environment: string, production?: readonly string[]): boolean {
  if (production) return isListed(environment, production);
  return !wordsOf(environment).some((word) => NOT_PRODUCTION.has(word));
}

export interface EnvironmentRule {
  /** `production` in `signals.yaml`. */
  production?: readonly string[] | undefined;
  /** `alert.environments` in the signal. A signal that names its environments watches no others, ever. */
  environments?: readonly string[] | undefined;
  /** When each environment last had traffic. An environment may be listed more than once. */
  seen: readonly { environment: string; lastSeenMs: number }[];
  nowMs: number;
}

export type EnvironmentTest = (environment: string) => boolean;

/** Tells whether an environment's traffic can page for a signal, or regress it. */
export function watchedEnvironments({ production, environments, seen, nowMs }: EnvironmentRule): EnvironmentTest {
  if (environments) return (environment) => isListed(environment, environments);
  const hasProduction = seen.some(
    ({ environment, lastSeenMs }) =>
      lastSeenMs > nowMs - PRODUCTION_SILENCE_MS && isProduction(environment, production),
  );
  return (environment) => !hasProduction || isProduction(environment, production);
}
