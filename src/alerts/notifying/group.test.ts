import { expect, test } from "vitest";
import { Config } from "../../schemas/config/index.js";
import type { PendingDelivery } from "../../signal-store/pages/deliveries.js";
import { group } from "./group.js";

const url = "http://127.0.0.1/";
const config = Config.parse({ channels: { team: { slack: { url } }, hook: { webhook: { url, secret: "s" } } } });

function pending(pageId: number, channel: string, related: number[], createdMs = 0): PendingDelivery {
  const signal = { id: `s${pageId}`, name: "", definition: "", owner: "", priority: "low", severity: "info", url };
  const page = {
    ...{ format: 1, id: "", type: "escalated", at: "2026-01-01T00:00:00Z", dedupKey: "", incidentId: null },
    ...{ reopened: false, title: "", reason: "", evidence: null, concentration: null, sessions: [] },
    signal: { ...signal, detectorVersion: 1, sampling: 1 },
    related: related.map((id) => ({ id: `s${id}`, name: "" })),
  };
  return { pageId, channel, createdMs, opens: 1, page: JSON.stringify(page) } as PendingDelivery;
}

const due = [
  pending(1, "team", []),
  pending(2, "team", []),
  pending(3, "team", [1, 2], 8000),
  pending(4, "team", [], 8000),
];
const sent = (deliveries: PendingDelivery[], nowMs: number, flushedId = 0) =>
  group(deliveries, config, { nowMs, flushedId }).map((message) => message.deliveries.map(({ pageId }) => pageId));

test("a group goes when its oldest page has waited, or at a flush", () => {
  expect(sent(due, 9000)).toEqual([]);
  expect(sent(due, 10_000)).toEqual([[1, 2, 3]]);
  expect(sent(due, 9000, 4)).toEqual([[1, 2, 3], [4]]);
});

test("a webhook gets each page at once", () => {
  expect(sent([pending(1, "hook", []), pending(2, "hook", [1])], 0)).toEqual([[1], [2]]);
});
