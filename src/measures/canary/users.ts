/** One user's sessions tend to fail together, so ten of them say less than ten users' do. */
import type { Counts } from "./strata.js";

/** The users of one release who have the same counts. A session with no user id is a user of its own. */
export interface UserGroup extends Counts {
  users: number;
  /** Each one's sessions on both releases together. */
  sessions: number;
}

/**
 * An id with this share of each release's sessions, and this many on each, is not a person: it is "anonymous", or the
 * one id that an application sends for everyone. Its sessions count as having no id.
 */
export const SHARED_ID = { share: 0.1, sessions: 20 };

const LEAST_CAP = 3;

/** The most sessions that one user counts for, given the median of the sessions that a user has. */
export const capFor = (medianSessions: number): number => Math.max(LEAST_CAP, 2 * medianSessions);

/** Until there are matches to show otherwise, a user who fails is taken to do so up to this many times. */
const ASSUMED_REPEATS = 3;
/** How many matches that assumption weighs. */
const ASSUMPTION_WEIGHT = 2;

/**
 * How many of a release's sessions are worth one independent session. It is the variance of the rate when one user at
 * a time is left out (the jackknife), over the variance that independent sessions would give.
 */
export function designEffect(groups: readonly UserGroup[], cap: number): number {
  const weightOf = ({ sessions }: UserGroup): number => Math.min(1, cap / sessions);
  let [users, evaluated, matched, squares] = [0, 0, 0, 0];
  for (const group of groups) {
    if (!group.evaluated) continue;
    const size = weightOf(group) * group.evaluated;
    users += group.users;
    evaluated += group.users * size;
    matched += group.users * weightOf(group) * group.matched;
    squares += group.users * size ** 2;
  }
  if (users <= 1) return Math.max(1, evaluated);
  const rate = matched / evaluated;
  let variance = 0;
  for (const group of groups) {
    const weight = weightOf(group);
    const residual = (weight * (group.matched - rate * group.evaluated)) / (1 - (weight * group.evaluated) / evaluated);
    variance += group.users * residual ** 2;
  }
  const usualSize = squares / evaluated;
  const assumed = Math.max(Math.min(usualSize, ASSUMED_REPEATS), rate * usualSize);
  return Math.max(1, (variance + ASSUMPTION_WEIGHT * assumed) / (evaluated * rate * (1 - rate) + ASSUMPTION_WEIGHT));
}
