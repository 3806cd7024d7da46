/**
 * No single user can page. In the last hour, and again in the last week, a user's matches count up to those of the
 * third heaviest user, or up to two if that is more. On top of that, each of their sessions earns a little more than
 * the rate of everyone else. Matches beyond the limit count as sessions that went well. So a user who is stuck adds two
 * matches, and when the rate rises for everyone, so does every limit.
 */
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../schemas/time.js";
import type { Cell, RateBucket, Share } from "./counts.js";

const ALWAYS_COUNTED = 2;
const HEAVIEST = 3;
const LIVES_MS = [HOUR_MS, 7 * DAY_MS];
/** Above 1, so that a busy user's bad luck is not cut off. Below the rise that pages, however busy that user is. */
const EARNING = 1.25;
/** An id with this share of its service's good sessions is no person, but a name such as "anonymous". */
const SHARED_ID = { onFirstDay: 0.9, later: 1 / 3 };
/** The rate of the last half hour starts from this many sessions at that of the last days. */
const PRIOR_SESSIONS = 20;

/** A sum in which each term weighs less as it ages. */
class Fading {
  #value = 0;
  #atMs = 0;

  constructor(readonly lifeMs: number) {}

  at(atMs: number): number {
    if (this.#value && atMs !== this.#atMs) this.#value *= Math.exp((this.#atMs - atMs) / this.lifeMs);
    this.#atMs = atMs;
    return this.#value;
  }

  add(atMs: number, amount: number): void {
    this.#value = this.at(atMs) + amount;
  }
}

class FadingShare {
  readonly evaluated: Fading;
  readonly matched: Fading;

  constructor(lifeMs: number) {
    [this.evaluated, this.matched] = [new Fading(lifeMs), new Fading(lifeMs)];
  }

  wentWell(atMs: number): number {
    return this.evaluated.at(atMs) - this.matched.at(atMs);
  }

  rateWithout(part: FadingShare, atMs: number, prior: Share): number {
    const matched = Math.max(0, this.matched.at(atMs) - part.matched.at(atMs)) + prior.matched;
    return matched / (Math.max(0, this.evaluated.at(atMs) - part.evaluated.at(atMs)) + prior.evaluated);
  }
}

/** The sessions of a user, of a service or of everyone. */
class Tally {
  readonly recent = new FadingShare(30 * MINUTE_MS);
  readonly days = new FadingShare(3 * DAY_MS);

  constructor(readonly firstMs: number) {}

  add(atMs: number, { evaluated, matched }: Share): void {
    for (const share of [this.recent, this.days]) {
      share.evaluated.add(atMs, evaluated);
      share.matched.add(atMs, matched);
    }
  }
}

/** Each user's matches over one length of time. */
class Ledger {
  readonly #accounts = new Map<string, { matched: Fading; spent: Fading }>();
  #heaviest: Fading[] = [];

  constructor(readonly lifeMs: number) {}

  accountOf(user: string): { matched: Fading; spent: Fading } {
    const account = this.#accounts.get(user) ?? { matched: new Fading(this.lifeMs), spent: new Fading(this.lifeMs) };
    this.#accounts.set(user, account);
    return account;
  }

  note(user: string, atMs: number, matches: number): void {
    const { matched } = this.accountOf(user);
    matched.add(atMs, matches);
    this.#heaviest = [...new Set([...this.#heaviest, matched])]
      .sort((a, b) => b.at(atMs) - a.at(atMs))
      .slice(0, HEAVIEST);
  }

  /** How many more of the user's matches may count. */
  roomOf(user: string, atMs: number): number {
    const limit = Math.max(ALWAYS_COUNTED, this.#heaviest[HEAVIEST - 1]?.at(atMs) ?? 0);
    return limit - this.accountOf(user).spent.at(atMs);
  }
}

function tallyIn(tallies: Map<string, Tally>, key: string, atMs: number): Tally {
  const tally = tallies.get(key) ?? new Tally(atMs);
  tallies.set(key, tally);
  return tally;
}

class UserCap {
  readonly #all = new Tally(0);
  readonly #services = new Map<string, Tally>();
  readonly #users = new Map<string, Tally>();
  readonly #ledgers = LIVES_MS.map((lifeMs) => new Ledger(lifeMs));

  /** It must see a whole bucket before it is asked about any of its cells. */
  note(bucket: RateBucket): void {
    const { startMs, cells = [] } = bucket;
    this.#all.add(startMs, bucket);
    for (const cell of cells) {
      const { user, matched } = cell;
      tallyIn(this.#services, cell.kind.service, startMs).add(startMs, cell);
      if (!user) continue;
      tallyIn(this.#users, user, startMs).add(startMs, cell);
      if (matched) for (const ledger of this.#ledgers) ledger.note(user, startMs, matched);
    }
  }

  /** How many of the cell's matches are beyond its user's limit. It books the others. */
  excessOf({ user, kind, evaluated, matched }: Cell, atMs: number): number {
    if (!user) return 0;
    const own = tallyIn(this.#users, user, atMs);
    const shared = atMs - own.firstMs < DAY_MS ? SHARED_ID.onFirstDay : SHARED_ID.later;
    if (own.days.wentWell(atMs) >= shared * tallyIn(this.#services, kind.service, atMs).days.wentWell(atMs)) return 0;
    const usual = this.#all.days.rateWithout(own.days, atMs, { evaluated: 1, matched: 0.5 });
    const prior = { evaluated: PRIOR_SESSIONS, matched: PRIOR_SESSIONS * usual };
    const earned = EARNING * this.#all.recent.rateWithout(own.recent, atMs, prior) * evaluated;
    const room = Math.min(...this.#ledgers.map((ledger) => ledger.roomOf(user, atMs)));
    const counted = Math.max(0, Math.min(matched, Math.round(room + earned)));
    for (const ledger of this.#ledgers) {
      // What is earned cannot be saved up, or a busy user could spend a week of it at once.
      const { spent } = ledger.accountOf(user);
      spent.add(atMs, Math.max(counted - earned, -spent.at(atMs)));
    }
    return matched - counted;
  }
}

/** Takes matches out of the last bucket, and out of those before it if its cells cover an hour. */
function takeOut(buckets: RateBucket[], excess: { matched: number; liveMatched: number }): void {
  const fromMs = (buckets.at(-1)?.startMs ?? 0) - HOUR_MS;
  for (let index = buckets.length - 1; excess.matched || excess.liveMatched; index--) {
    const bucket = buckets[index];
    if (!bucket || bucket.startMs <= fromMs) return;
    const matched = Math.min(bucket.matched, excess.matched);
    const liveMatched = Math.min(bucket.liveMatched, excess.liveMatched);
    buckets[index] = { ...bucket, matched: bucket.matched - matched, liveMatched: bucket.liveMatched - liveMatched };
    excess.matched -= matched;
    excess.liveMatched -= liveMatched;
  }
}

export function withUsersCapped(buckets: RateBucket[]): RateBucket[] {
  if (!buckets.some(({ cells }) => cells?.some((cell) => cell.user))) return buckets;
  const cap = new UserCap();
  const capped: RateBucket[] = [];
  for (const bucket of buckets) {
    cap.note(bucket);
    const excess = { matched: 0, liveMatched: 0 };
    const cells = bucket.cells?.map((cell) => {
      const beyond = cap.excessOf(cell, bucket.startMs);
      if (!beyond) return cell;
      const liveBeyond = Math.min(beyond, cell.liveMatched);
      excess.matched += beyond;
      excess.liveMatched += liveBeyond;
      return { ...cell, matched: cell.matched - beyond, liveMatched: cell.liveMatched - liveBeyond };
    });
    capped.push(excess.matched ? { ...bucket, cells } : bucket);
    takeOut(capped, excess);
  }
  return capped;
}
