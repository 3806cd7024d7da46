/** What the list and a signal's screen say of its trouble. They quote its page, so that the three cannot disagree. */
import type { DeliveryState } from "../schemas/api/alerts.js";
import { TroubleSummary } from "../schemas/api/signals.js";
import type { RecordedPage } from "../signal-store/pages/pages.js";

/** One channel that has the page is enough for it to count as sent. */
const BEST_FIRST: DeliveryState[] = ["delivered", "pending", "held", "failed", "dropped"];

export function troubleOf({ sessions, deliveries, ...page }: RecordedPage): TroubleSummary {
  return TroubleSummary.parse({
    ...page,
    sessions: sessions.map(({ id, url }) => ({ id, key: new URL(url).pathname.split("/").at(-1) ?? id })),
    delivery: BEST_FIRST.find((state) => deliveries.some((delivery) => delivery.state === state)) ?? "none",
  });
}
