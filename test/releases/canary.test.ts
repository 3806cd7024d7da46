import { expect, test } from "vitest";
import { HOUR_MS, iso, MINUTE_MS } from "../../src/schemas/time.js";
import { launch, runCli } from "../support/cli.js";
import { signalOf } from "../support/server.js";
import { TOOL_ERROR } from "../support/traffic.js";
import { type Stretch, storeVerdicts } from "../support/verdicts.js";
import { useFleet } from "./fleet.js";

const fleet = useFleet();
const ask = (more = {}) => fleet.api.getCanary({ release: "2.0.0", service: fleet.shop, ...more });
const command = (...args: string[]) => ["canary", "2.0.0", "--service", fleet.shop, "--url", fleet.server.url, ...args];

/** Some hours pass. Each run is a release's verdicts in them. */
async function hours(length: number, ...runs: (Partial<Stretch> & { release: string })[]) {
  const usual = {
    fromMs: fleet.nowMs,
    toMs: fleet.nowMs + length * HOUR_MS,
    service: fleet.shop,
    perHour: 300,
    rate: 0.02,
  };
  fleet.nowMs = usual.toMs;
  await storeVerdicts(
    fleet.server.context,
    fleet.id,
    runs.map((run) => ({ ...usual, environment: "production", ...run })),
  );
}
const stable = (more = {}) => ({ release: "1.0.0", perHour: 900, ...more });
const canary = (more = {}) => ({ release: "2.0.0", ...more });

test("a worse release is stopped with its rates and samples, and --wait ends at that verdict", async () => {
  const fromMs = fleet.nowMs;
  const waiting = launch(command("--wait", "5m"), {});
  await expect.poll(() => waiting.output.stderr, { timeout: 20_000 }).toMatch(/^Waiting: .*2\.0\.0/);
  await fleet.during(
    30 * MINUTE_MS,
    { release: "1.0.0", sessions: 100, failing: 0.02 },
    { release: "2.0.0", sessions: 40, failing: 0.5 },
  );
  const { code, stdout } = await waiting.ended;
  expect(code).toBe(1);
  expect(stdout).toMatch(/worse +50% \(20 of 40\) +2% \(2 of 100\) +25\.00× +3\.5%/);
  const reply = await fleet.api.getCanary({ release: "v2.0.0" });
  expect(reply).toMatchObject({ verdict: "worse", against: "1.0.0", service: fleet.shop, environment: "production" });
  expect(reply.hours).toEqual([{ from: iso(fromMs), to: iso(fromMs + HOUR_MS) }]);
  expect(reply.signals[0]?.samples).toHaveLength(3);
  for (const { sessionId } of reply.signals[0]?.samples ?? []) {
    expect(await fleet.api.getSession({ id: sessionId })).toMatchObject({
      release: "2.0.0",
      toolCalls: [{ failed: true }],
    });
  }
  await expect(ask({ against: "v2.0.0" })).rejects.toThrow("against itself");
  expect((await ask({ against: "1.0.1" })).notes[0]).toMatch(/1\.0\.1 has not been seen. The nearest .* is 1\.0\.0/);
});

test("equal releases are undecided with a forecast, and then pass", async () => {
  await hours(1, stable(), canary());
  const early = await ask();
  expect(early).toMatchObject({ verdict: "undecided", sessions: { canary: 300, other: 900 } });
  expect((await runCli(command())).code).toBe(3);
  const forecastHours = (early.forecast?.waitMs ?? 0) / HOUR_MS;
  expect(forecastHours).toBeGreaterThan(1);
  await hours(Math.ceil(forecastHours) + 1, stable(), canary());
  expect(await runCli(command("--signals", fleet.id))).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("pass"),
  });
  expect((await ask({ margin: 1 })).verdict).toBe("undecided");
});

test("an outage that hits both is not held against the canary, even as its share grows", async () => {
  await hours(3, stable());
  await hours(1, stable(), canary({ perHour: 50 }));
  await hours(2, stable({ rate: 0.2, perHour: 300 }), canary({ rate: 0.2, perHour: 900 }));
  const reply = await ask();
  expect(reply.verdict).not.toBe("worse");
  expect(reply.signals[0]).toMatchObject({ other: { evaluated: 1500 }, ratio: expect.closeTo(1, 1) });
});

test("one user who fails again and again does not stop a release, but many users do", async () => {
  const users = (prefix: string) => (index: number) => prefix + index;
  await hours(
    1,
    stable({ user: users("a") }),
    canary({ user: users("b") }),
    canary({ perHour: 60, rate: 1, user: "stuck" }),
  );
  expect((await ask()).verdict).toBe("undecided");
  await hours(1, stable({ user: users("c") }), canary({ user: users("d"), rate: 0.2 }));
  expect((await ask()).verdict).toBe("worse");
});

test("one id that stands for every user hides nothing", async () => {
  await hours(1, stable({ user: "anonymous" }), canary({ user: "anonymous", rate: 0.2 }));
  expect((await ask()).verdict).toBe("worse");
});

test("staging says nothing about production, unless it is asked for", async () => {
  await fleet.happen({ release: "1.0.0", failing: 0 });
  await hours(
    2,
    stable(),
    stable({ environment: "staging", rate: 0 }),
    canary({ environment: "staging", rate: 0, perHour: 900 }),
  );
  expect(await ask()).toMatchObject({ verdict: "undecided", notes: [expect.stringContaining("only in staging")] });
  expect((await ask({ environment: "staging" })).verdict).toBe("pass");
});

test("a release that two services run needs the service named, and one that runs alone has no verdict", async () => {
  await hours(1, stable());
  await hours(1, canary({ release: "7.0.0" }), canary({ release: "7.0.0", service: fleet.billing }));
  await expect(fleet.api.getCanary({ release: "7.0.0" })).rejects.toThrow("--service");
  expect(await ask({ release: "7.0.0" })).toMatchObject({
    verdict: "undecided",
    notes: [expect.stringContaining("side by side")],
  });
  const { services } = await fleet.api.listReleases({ service: fleet.shop });
  expect(services[0]?.releases).toMatchObject([
    { release: "7.0.0", sessions: 300 },
    { release: "1.0.0", sessions: 900 },
  ]);
});

test("a release does not pass while the detector fails on it", async () => {
  await hours(2, stable({ rate: 0 }), canary({ rate: 0, perHour: 900 }), canary({ rate: 0, status: "error" }));
  expect((await ask()).signals).toMatchObject([
    { verdict: "undecided", note: expect.stringContaining("failed on 600") },
  ]);
});

test("a signal of another service is left out, and one that has not seen the sessions holds the verdict", async () => {
  await fleet.api.applySignal(signalOf({ id: "elsewhere", scope: 'service == "desk"', detector: TOOL_ERROR }));
  await fleet.during(MINUTE_MS, { release: "1.0.0" }, { release: "2.0.0" });
  await fleet.api.applySignal(signalOf({ id: "late", detector: TOOL_ERROR }));
  const reply = await ask();
  expect(reply.outOfScope).toEqual(["elsewhere"]);
  expect(reply.signals.find(({ id }) => id === "late")?.note).toContain("signals backfill late");
  const repeated = await fetch(
    `${fleet.server.url}/api/canary?release=2.0.0&service=${fleet.shop}&signals=late&signals=elsewhere`,
  );
  expect((await repeated.json()).signals).toMatchObject([{ id: "late" }, { id: "elsewhere", verdict: "undecided" }]);
  for (const id of ["elsewhere", "late"]) await fleet.api.ignoreSignal({ id });
});

const spread = (times: number) => (index: number) => times * (1 + ((index * 37) % 100));

test.each([
  ["a fifth higher", spread(1), spread(1.2), "pass"],
  ["twice as high", spread(1), spread(2), "worse"],
  ["far higher in a quarter of the sessions", spread(1), (n: number) => spread(n % 4 ? 1 : 10)(n), "worse"],
  ["the same whole number", 1, 1, "pass"],
  ["another whole number", 1, 3, "worse"],
  ["zero less often", (n: number) => Number(n % 50 === 0), (n: number) => Number(n % 5 === 0), "worse"],
])("a metric that is %s", async (_, before, after, verdict) => {
  await fleet.api.ignoreSignal({ id: fleet.id });
  fleet.id += "-metric";
  await fleet.apply({ detector: { metric: "costUsd" } });
  await hours(1, stable({ rate: 0, value: before }), canary({ rate: 0, perHour: 900, value: after }));
  expect((await ask()).signals).toMatchObject([{ verdict, metric: { other: { p50: expect.any(Number) } } }]);
});
