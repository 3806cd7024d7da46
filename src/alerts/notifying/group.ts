/** One cause, one message. A channel that a program reads gets each page by itself, under its own dedup key. */
import { Page } from "../../schemas/api/alerts.js";
import type { Config } from "../../schemas/config/index.js";
import { durationMs } from "../../schemas/time.js";
import type { PendingDelivery } from "../../signal-store/pages/deliveries.js";
import { takesGroups } from "../channels/index.js";

export interface Message {
  channel: string;
  /** The oldest first. */
  deliveries: PendingDelivery[];
}

type Member = { delivery: PendingDelivery; page: Page };

const GROUPED: Page["type"][] = ["escalated", "regressed", "recovered"];

function belongTogether(a: Member, b: Member): boolean {
  const names = (one: Member, other: Member): boolean => one.page.related.some(({ id }) => id === other.page.signal.id);
  return (
    a.delivery.channel === b.delivery.channel && a.delivery.opens === b.delivery.opens && (names(a, b) || names(b, a))
  );
}

function groupsOf(members: Member[]): Member[][] {
  let groups: Member[][] = [];
  for (const member of members) {
    const joined = groups.filter((others) => others.some((other) => belongTogether(member, other)));
    groups = [...groups.filter((others) => !joined.includes(others)), [...joined.flat(), member]];
  }
  return groups;
}

/** A group waits until its oldest page is `groupWait` old, for the signals that fire in the same pass. */
export function group(
  due: PendingDelivery[],
  config: Config,
  { nowMs, flushedId }: { nowMs: number; flushedId: number },
): Message[] {
  const members = due.flatMap((delivery) => {
    const page = takesGroups(config, delivery.channel) ? Page.parse(JSON.parse(delivery.page)) : null;
    return page && GROUPED.includes(page.type) ? [{ delivery, page }] : [];
  });
  const isWaiting = ({ pageId, createdMs }: PendingDelivery): boolean =>
    pageId > flushedId && createdMs <= nowMs && nowMs < createdMs + durationMs(config.groupWait);
  const grouped = new Set(members.map(({ delivery }) => delivery));
  const ready = groupsOf(members)
    .map((some) => some.map(({ delivery }) => delivery).sort((a, b) => a.pageId - b.pageId))
    .filter((deliveries) => !deliveries.every(isWaiting));
  return [...ready, ...due.filter((delivery) => !grouped.has(delivery)).map((delivery) => [delivery])]
    .sort(([a], [b]) => (a?.pageId ?? 0) - (b?.pageId ?? 0))
    .map((deliveries) => ({ channel: deliveries[0]?.channel ?? "", deliveries }));
}
