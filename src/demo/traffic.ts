import { DAY_MS, MINUTE_MS } from "../schemas/time.js";
import { converse } from "./conversation.js";
import { type Conversation, otlpRequest } from "./otlp-request.js";
import { Random } from "./random.js";
import { busynessAt, releaseAt, SESSIONS_PER_DAY, STORY_MS } from "./story.js";

const DEFAULT_SEED = 2;
const SESSIONS_PER_REQUEST = 100;
/** No conversation lasts this long, so one that starts this far from a given time is over by then. */
const LONGEST_SESSION_MS = 2 * MINUTE_MS;

export interface TrafficOptions {
  /** When the story ends, in whole milliseconds. It begins two weeks earlier. */
  endMs: number;
  sessionsPerDay?: number;
  seed?: number;
}

export interface TrafficRequest {
  /** OTLP JSON for POST /v1/traces. */
  body: string;
  sessions: number;
  spans: number;
  /** The day of the story that it reaches, from 1. */
  day: number;
}

/** The example agent's synthetic traffic, oldest first. The same options give the same bytes. */
export class Traffic {
  readonly endMs: number;
  readonly #meanGapMs: number;
  readonly #random: Random;
  #ageMs: number = STORY_MS;

  constructor({ endMs, sessionsPerDay = SESSIONS_PER_DAY, seed = DEFAULT_SEED }: TrafficOptions) {
    this.endMs = endMs;
    this.#meanGapMs = DAY_MS / sessionsPerDay;
    this.#random = new Random(seed);
  }

  /** The conversations that are over by `untilMs`, going on from where the last call stopped. */
  async *requests(untilMs: number = this.endMs): AsyncGenerator<TrafficRequest> {
    const hasMore = (): boolean => this.endMs - this.#ageMs + LONGEST_SESSION_MS <= untilMs;
    while (hasMore()) {
      const batch: Conversation[] = [];
      while (batch.length < SESSIONS_PER_REQUEST && hasMore()) batch.push(await this.#next());
      const spans = batch.reduce((sum, one) => sum + one.spans.length, 0);
      const day = Math.ceil((STORY_MS - this.#ageMs) / DAY_MS);
      yield { body: otlpRequest(batch), sessions: batch.length, spans, day };
    }
  }

  #next(): Promise<Conversation> {
    const ageMs = this.#ageMs;
    // Exponential gaps make Poisson arrivals.
    this.#ageMs -= Math.round((-Math.log(1 - this.#random.next()) * this.#meanGapMs) / busynessAt(ageMs));
    return converse(this.endMs - ageMs, releaseAt(ageMs, this.#random), this.#random);
  }
}
