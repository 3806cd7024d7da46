import { expect, test } from "vitest";
import { HOUR_MS, iso, MINUTE_MS } from "../../src/schemas/time.js";
import { runCli } from "../support/cli.js";
import { useFleet } from "./fleet.js";

const fleet = useFleet();
const compare = (more = {}) => fleet.api.compareSignal({ id: fleet.id, ...more });
const run = (release: string, sessions: number, failing: number, more = {}) => ({
  release,
  sessions,
  failing,
  ...more,
});

test("an outage that hits both releases does not make the new one worse", async () => {
  await fleet.during(72 * HOUR_MS, run("1.0.0", 300, 0.02));
  const hours = [{ from: iso(fleet.nowMs), to: iso(fleet.nowMs + 2 * HOUR_MS) }];
  await fleet.during(2 * HOUR_MS, run("1.0.0", 60, 0.2), run("1.1.0", 60, 0.2));
  const same = { evaluated: 60, matched: 12 };
  expect(await compare()).toMatchObject({
    before: same,
    after: same,
    verdict: "too early to tell",
    sameHours: true,
    hours,
  });
  const { code, stdout } = await runCli(["compare", fleet.id, "--url", fleet.server.url]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/over 2 hours between .*, in which both ran/)]);
});

test("nor does one during which the new release took over", async () => {
  await fleet.during(HOUR_MS, run("1.0.0", 150, 0), run("1.1.0", 15, 0));
  await fleet.during(HOUR_MS, run("1.0.0", 15, 0.4), run("1.1.0", 150, 0.4));
  expect(await compare()).toMatchObject({ verdict: "too early to tell", notes: [expect.stringContaining("shares")] });
});

test("releases that hardly ran together are compared over all their hours", async () => {
  await fleet.during(HOUR_MS, run("1.0.0", 100, 0.02));
  await fleet.during(MINUTE_MS, run("1.0.0", 3, 0), run("1.1.0", 3, 0));
  await fleet.during(HOUR_MS, run("1.1.0", 100, 0.3));
  expect(await compare()).toMatchObject({ before: { evaluated: 103 }, sameHours: false, verdict: "worse" });
});

test("with no names it stays within one service, and takes the releases that production has run", async () => {
  await fleet.happen(run("1.0.0", 10, 0.5));
  await fleet.happen(run("1.1.0", 10, 0));
  await fleet.happen(run("9.0.0", 10, 1, { service: fleet.billing }), run("local", 1, 1, { environment: "dev" }));
  expect(await compare()).toMatchObject({ service: fleet.shop, before: { label: "1.0.0" }, after: { label: "1.1.0" } });
  await expect(compare({ service: fleet.billing })).rejects.toThrow("not two releases of one service");
  expect((await compare({ before: "v1.0.0", after: "9.0.0" })).notes).toEqual([
    expect.stringContaining("different services"),
  ]);
});

test("around a fix, a backport counts as before it and another service not at all", async () => {
  await fleet.happen(run("3.0.0", 10, 1));
  await fleet.happen(run("3.1.0", 10, 0));
  await fleet.api.resolveSignal({ id: fleet.id, release: "v3.1.0" });
  await fleet.happen(run("3.0.1", 10, 1), run("4.0.0", 10, 1, { service: fleet.billing }));
  const sides = { before: { evaluated: 20, matched: 20 }, after: { evaluated: 10, matched: 0 } };
  expect(await compare()).toMatchObject({ ...sides, service: fleet.shop, verdict: "better" });
});
