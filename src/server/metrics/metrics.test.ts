import { expect, onTestFinished, test } from "vitest";
import { signalOf, startTestServer } from "../../../test/support/server.js";
import { MINUTE_MS } from "../../schemas/time.js";
import { addSpend } from "../../signal-store/judges/limits.js";

const span = (traceId: string) => ({
  traceId,
  spanId: "cd".repeat(8),
  name: "chat",
  startTimeUnixNano: "1000000",
  endTimeUnixNano: "2000000",
});

test("reports exports, rejects, queue age, judge spend and outbox age", async () => {
  let nowMs = Date.UTC(2030, 0, 1, 12);
  const server = await startTestServer({ now: () => nowMs, config: { countEmptySessions: true } });
  onTestFinished(server.close);
  const scrape = async () => (await (await fetch(`${server.url}/metrics`)).text()).split("\n");
  expect((await scrape()).filter((line) => /^signals_(exports|judge|kafka)/.test(line))).toEqual([]);

  const spans = [span("ab".repeat(16)), span("0".repeat(32))];
  await server.send(JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }));
  await expect(server.send("{")).rejects.toThrow("400");
  await server.api.applySignal(signalOf({ id: "rude" }));
  await server.api.resolveSignal({ id: "rude" });
  await addSpend(server.context.store.db, "rude", { calls: 2, costUsd: 0.25 }, nowMs);
  nowMs += 5 * MINUTE_MS;
  expect(await scrape()).toEqual(
    expect.arrayContaining([
      'signals_exports_total{status="200"} 1',
      'signals_exports_total{status="400"} 1',
      'signals_dependency_up{dependency="warehouse"} 1',
      "signals_stored_spans_total 1",
      expect.stringMatching(/^signals_rejected_records_total{reason=".+"} 1$/),
      "signals_queue_age_seconds 180",
      'signals_judge_spend_today_usd{signal="rude"} 0.25',
      "signals_outbox_age_seconds 300",
    ]),
  );

  await server.api.flush();
  expect(await scrape()).toEqual(
    expect.arrayContaining(["signals_queue_age_seconds 0", "signals_outbox_age_seconds 0"]),
  );
});
