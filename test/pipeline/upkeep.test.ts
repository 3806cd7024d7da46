import { rmSync } from "node:fs";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { clockAt } from "../../src/privacy/clock.js";
import { DAY_MS, HOUR_MS, iso } from "../../src/schemas/time.js";
import { signalOf, startTestServer, tempFolder } from "../support/server.js";
import { TOOL_ERROR, turns } from "../support/traffic.js";

const TWO_YEARS_MS = 730 * DAY_MS;
const dataDir = tempFolder();
afterAll(() => rmSync(dataDir, { recursive: true }));

const start = (aheadMs: number) => startTestServer({ dataDir, jobs: true, now: () => Date.now() + aheadMs });
const metrics = async (url: string) => (await fetch(`${url}/metrics`)).text();

test("a start with the clock two years ahead deletes nothing, and leaves nothing stuck", async () => {
  let server = await start(0);
  onTestFinished(() => server.close());
  const restart = async (aheadMs: number) => {
    await server.close();
    server = await start(aheadMs);
  };
  const evaluated = async () => (await server.api.getSignal({ id: "errors", since: "800d" })).sessions.evaluated;
  await server.api.applySignal(signalOf({ id: "errors", detector: TOOL_ERROR }));
  await server.send(turns({ session: "before", atMs: Date.now() - HOUR_MS }));
  await server.api.flush();

  await restart(TWO_YEARS_MS);
  await server.send(turns({ session: "during", atMs: Date.now() - HOUR_MS }));
  const { findings, retentionHold } = await server.api.getStatus();
  expect(retentionHold).not.toBeNull();
  expect(findings[0]).toMatch(/^Retention is on hold, because the clock jumped .* signals trust-clock$/);
  expect(await metrics(server.url)).toContain("signals_retention_held 1");

  await restart(0);
  await server.send(turns({ session: "after", atMs: Date.now() - HOUR_MS }));
  await server.api.flush();
  expect(await evaluated()).toBe(3);
  expect(await server.api.getStatus()).toMatchObject({ retentionHold: null, backlog: { queued: 0 } });
  await server.api.getSession({ id: "before" });

  await restart(TWO_YEARS_MS);
  expect(await server.api.trustClock({})).toMatchObject({ wasHeld: true });
  await restart(TWO_YEARS_MS);
  await expect
    .poll(() => server.api.getSession({ id: "before" }).catch(() => "gone"), { timeout: 20_000 })
    .toBe("gone");
});

test("a new time is believed once it has been kept for a week, and a second jump starts that week again", () => {
  const after = (...days: number[]) =>
    days.reduce((clock, day) => clockAt(clock, day * DAY_MS), { trustedMs: 100 * DAY_MS, jumpedToMs: null });
  const isHeld = (...days: number[]) => after(...days).jumpedToMs !== null;
  expect([isHeld(107), isHeld(108), isHeld(108, 114), isHeld(108, 114, 115)]).toEqual([false, true, true, false]);
  expect([isHeld(108, 800), isHeld(800, 101), isHeld(800, 200), isHeld(800, 200, 207)]).toEqual([
    true,
    false,
    true,
    false,
  ]);
});

test("status and the metrics say when the alert pass last succeeded, and why it fails", async () => {
  const nowMs = Date.now();
  const server = await startTestServer({ now: () => nowMs, signals: [signalOf({ id: "a", detector: TOOL_ERROR })] });
  onTestFinished(server.close);
  await server.api.flush();
  const passed = { name: "alert pass", lastSucceededAt: iso(nowMs), error: null };
  expect((await server.api.getStatus()).jobs).toContainEqual(passed);
  expect(await metrics(server.url)).toContain(`last_success_timestamp_seconds{task="alert pass"} ${nowMs / 1000}`);

  const { schema } = server.context.store.db;
  await schema.alterTable("alertStates").renameTo("elsewhere").execute();
  server.context.log.level = "silent";
  await expect(server.api.flush()).rejects.toThrow();
  await schema.alterTable("elsewhere").renameTo("alertStates").execute();
  expect((await server.api.getStatus()).findings[0]).toMatch(/^The alert pass fails, so no rise can page.*alertStates/);
});
