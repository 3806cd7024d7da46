import { expect, test } from "vitest";
import { recordDeployments } from "../../src/signal-store/releases/deployments.js";
import { otlp, turn } from "../support/traffic.js";
import { useFleet } from "./fleet.js";

const fleet = useFleet();
const { happen } = fleet;
const resolve = (more = {}) => fleet.api.resolveSignal({ id: fleet.id, ...more });
const awaited = async () => (await fleet.api.listSignals()).signals.find(({ id }) => id === fleet.id)?.awaitedRelease;

test("on a server with no production traffic, any environment regresses a signal", async () => {
  await resolve();
  expect(await happen({ environment: "dev" })).toBe("regressed");
});

test("only production regresses a signal, even by a label", async () => {
  await happen({ release: "8.1.0", failing: 0 });
  await resolve({ release: "8.1.0" });
  expect(await happen({ environment: "dev", release: "local", session: "laptop" })).toBe("resolved");
  expect(await happen({ environment: "Staging-EU", release: "8.2.0-dev" })).toBe("resolved");
  await fleet.api.labelSession({ id: fleet.id, session: "laptop", match: true });
  expect(await happen({ failing: 0 })).toBe("resolved");
  expect(await happen({ environment: "prod-eu", release: "8.2.0" })).toBe("regressed");
});

test("a signal that names its environments regresses there alone", async () => {
  await fleet.apply({ alert: { environments: ["staging"] } });
  await resolve();
  expect(await happen({})).toBe("resolved");
  expect(await happen({ environment: "staging" })).toBe("regressed");
});

test.each([
  ["2.1.0", "2.0.1"],
  ["9f2c1ab", "04de77c"],
])("the fix %s, seen first in staging, is still later than %s", async (fix, unfixed) => {
  await happen({ environment: "staging", release: fix, failing: 0 });
  await happen({ release: unfixed });
  expect((await resolve({ release: fix })).warnings).toEqual([expect.stringContaining("only in staging")]);
  expect(await happen({ release: unfixed })).toBe("resolved");
  expect(await awaited()).toBe(fix);
  await happen({ release: fix, failing: 0 });
  expect(await awaited()).toBeNull();
  expect(await happen({ release: unfixed })).toBe("resolved");
  expect(await happen({ release: fix })).toBe("regressed");
});

test("a backport and a release candidate are older than the fix, however late they ship", async () => {
  await happen({ release: "8.10.0", failing: 0 });
  await resolve({ release: "8.10.0" });
  expect(await happen({ release: "8.0.1" }, { release: "v8.9.0" }, { release: "8.10.0-rc.1" })).toBe("resolved");
  expect(await happen({ release: "V8.10.1" })).toBe("regressed");
});

test("one occurrence regresses a signal only in the service that was fixed", async () => {
  await happen({ release: "8.4.0", failing: 0 });
  const { resolution, history } = await resolve({ release: "8.4.0" });
  expect(resolution).toMatchObject({ release: "8.4.0", service: fleet.shop });
  expect(history.at(-1)?.note).toBe(`Resolved in release 8.4.0 of ${fleet.shop}.`);
  const elsewhere = ["0.3.0", "8.4.0", "9.0.0", "abc", undefined].map((release) => ({
    service: fleet.billing,
    release,
  }));
  expect(await happen(...elsewhere)).toBe("resolved");
  expect(await happen({})).toBe("regressed");
});

test("of two services with one release, it takes the one that failed, or the one that is named", async () => {
  await happen({ release: "5.0.0", failing: 0 }, { service: fleet.billing, release: "5.0.0", failing: 0 });
  expect(await resolve({ release: "5.0.0" })).toMatchObject({
    resolution: { service: null },
    warnings: [expect.stringContaining("covers them all")],
  });
  await happen({ service: fleet.billing, release: "4.0.0" });
  expect((await resolve({ release: "5.0.0" })).resolution?.service).toBe(fleet.billing);
  expect((await resolve({ release: "5.0.0", service: "shpo" })).warnings).toEqual([
    expect.stringContaining(fleet.shop),
  ]);
  await resolve({ release: "5.0.0", service: fleet.shop });
  expect(await happen({ service: fleet.billing, release: "5.0.0" })).toBe("resolved");
});

test("a step is judged by its own service's releases, under another service's root span", async () => {
  async function fail(release: string) {
    fleet.nowMs += 1000;
    const spans = turn({
      session: `via-${release}`,
      atMs: fleet.nowMs - 500,
      service: fleet.shop,
      release,
      tools: ["no"],
    });
    spans.at(-1)!.resource = { "service.name": fleet.billing, "service.version": "70.0.0" };
    await fleet.server.send(otlp(spans));
    return happen({ failing: 0 });
  }
  await fail("6.1.0");
  expect((await resolve({ release: "6.1.0" })).resolution?.service).toBe(fleet.shop);
  expect(await fail("6.0.0")).toBe("resolved");
  expect(await fail("6.2.0")).toBe("regressed");
});

test.each([
  ["v2.3.1", "2.3.1"],
  ["2.4.1", "v2.4.1"],
  ["2.5.1", "2.5.1+build.7"],
])("%s names the release that spans call %s", async (typed, release) => {
  await happen({ release, failing: 0 });
  expect(await resolve({ release: typed })).toMatchObject({
    awaitedRelease: null,
    warnings: [expect.stringContaining(release)],
  });
  expect(await happen({ release })).toBe("regressed");
});

test("a release that has not been seen draws a warning with the nearest, and shows in the list", async () => {
  await happen({ release: "c0ffee1234567" }, { release: "c0ffe" }, { release: "deadbee" });
  expect((await resolve({ release: "c0ffee12345" })).warnings).toEqual([
    expect.stringMatching(/c0ffee12345 of shop-\d+ has not been seen. The nearest .* is c0ffee1234567 /),
  ]);
  expect(await awaited()).toBe("c0ffee12345");
});

test("a fix release that is skipped arrives with the next version", async () => {
  await happen({ release: "3.0.0" });
  await resolve({ release: "3.0.1" });
  expect(await happen({ service: fleet.billing, release: "3.5.0" })).toBe("resolved");
  expect(await awaited()).toBe("3.0.1");
  await happen({ release: "3.0.2", failing: 0 });
  expect(await awaited()).toBeNull();
  expect(await happen({ release: "3.0.2" })).toBe("regressed");
});

test("thousands of releases from before the fix do not stop the alert pass", async () => {
  const place = { service: fleet.shop, environment: "production" };
  const old = Array.from({ length: 3000 }, (_, n) => {
    const atMs = fleet.nowMs - 10_000 + n;
    return { ...place, release: String(n).padStart(40, "a"), firstSeenMs: atMs, lastSeenMs: atMs };
  });
  await fleet.server.context.store.transaction((tx) => recordDeployments(tx, old));
  await happen({ release: "f".repeat(40), failing: 0 });
  await resolve({ release: "f".repeat(40) });
  expect(await happen({ release: old[0]?.release })).toBe("resolved");
  expect(await happen({ release: "f".repeat(40) })).toBe("regressed");
  expect((await fleet.api.getStatus()).jobs[0]).toMatchObject({ name: "alert pass", error: null });
});
