/** Traffic that is not one population: users who repeat, cohorts, releases and clock changes. */
import type { Random } from "../../src/demo/random.js";
import { exponential } from "./draws.js";
import { DAY, HOUR, type Scenario } from "./scenarios.js";

/** A part of one bucket's traffic. */
export interface Part {
  /** Its sessions, as a share of the scenario's traffic at that time. */
  share?: number;
  /** Or their mean number. */
  sessions?: number;
  /** Its rate, as a multiple of the scenario's at that time. For a metric, the multiple of its values. */
  times?: number;
  /** Or a rate of its own. */
  rate?: number;
  user?: string;
  service?: string;
  /** A release, a prompt version, a model or a cohort's value, by the name of the dimension. */
  labels?: Record<string, string>;
}

/** `since` counts the buckets from the start of the trouble. It is negative before that, and in a quiet story. */
export type Parts = (index: number, since: number) => Part[];

export interface Story {
  about: string;
  base: Omit<Scenario, "about">;
  /** Called once for each stream, and its result once for each bucket, in order. */
  parts(random: Random): Parts;
  timeZone?: string;
  /** Makes it a metric, and draws a session's usual value. */
  metric?(random: Random): number;
  /** For a story of trouble: how long the alert has to catch it. Without it, every page is a false one. */
  withinDays?: number;
  /** The most false pages in 90 days, or the least share caught and the longest median delay. */
  target?: { pages?: number; caught?: number; medianHours?: number };
}

/** Tells which of a run of events is under way, counting from 1, or 0 between them. */
export function events(
  random: Random,
  { everyDays, hours }: { everyDays: number; hours: number },
): (index: number) => number {
  let event = { number: 0, from: 0, to: 0 };
  return (index: number): number => {
    if (index >= event.to) {
      const from = index + Math.floor(exponential(random, everyDays * DAY));
      event = { number: event.number + 1, from, to: from + hours * HOUR };
    }
    return index >= event.from ? event.number : 0;
  };
}

export const SMALL = { rate: 0.01, perDay: 10_000 };
export const MEDIUM = { rate: 0.01, perDay: 20_000 };
