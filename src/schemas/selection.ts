/** Which sessions a read covers. */
import type { WindowReply } from "./api/measures.js";
import { iso, type Window } from "./time.js";

/** A field that is left out lets all traffic through. */
export interface TrafficFilter {
  environment?: string | undefined;
  service?: string | undefined;
  /** Any of these. */
  environments?: readonly string[] | undefined;
}

/** Turns one subquery of sessions into another. See `warehouse/lens.ts`. */
export type Lens = (facts: string) => string;

/** The sessions that were last active in the window, and pass the filter. */
export interface Selection extends Window, TrafficFilter {
  /** Only the hours that start at these times. */
  hours?: readonly number[] | undefined;
  /** With one, no rollup can be used, so the read takes longer with more sessions. */
  lens?: Lens | undefined;
}

export function passes(filter: TrafficFilter, session: { environment: string; service: string }): boolean {
  const { environment = session.environment, service = session.service, environments } = filter;
  const isListed = environments?.includes(session.environment) ?? true;
  return isListed && environment === session.environment && service === session.service;
}

export function windowReply({ fromMs, toMs, environment, service }: Selection): WindowReply {
  return { from: iso(fromMs), to: iso(toMs), ...(environment && { environment }), ...(service && { service }) };
}
