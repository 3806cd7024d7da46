import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../src/client/client.js";
import { launch } from "../support/cli.js";
import { tempFolder } from "../support/server.js";

function startDemo() {
  const folder = tempFolder();
  // The demo must not read this, or it could page the user's real channels.
  writeFileSync(join(folder, "signals.yaml"), "not: [valid");
  const demo = launch(["demo", "--port", "0"], { cwd: folder, env: { TMPDIR: folder } });
  onTestFinished(async () => {
    demo.child.kill("SIGKILL");
    await demo.ended;
    rmSync(folder, { recursive: true });
  });
  return { ...demo, files: () => readdirSync(folder) };
}

test("tells its story, keeps serving, and leaves nothing behind", async () => {
  const { child, output, ended, files } = startDemo();
  await expect.poll(() => output.stdout.includes("Ctrl-C") || child.exitCode !== null, { timeout: 280_000 }).toBe(true);
  expect(output.stderr).toBe("");
  const url = /web interface is at (\S+)/.exec(output.stdout)![1]!;
  expect(output.stdout).toMatch(/data is synthetic.*Nobody was paged.*Regressed: .*promoted.*Escalating: .*promoted/s);
  expect(output.stdout).toMatch(/The canary is stopped.*false-refund +worse/s);

  const api = createClient({ url });
  expect((await api.getStatus()).retentionHold).toBeNull();
  const { pages } = await api.listPages();
  expect(pages.map(({ type, signal }) => `${signal.id} ${type}`)).toEqual([
    "false-refund escalated",
    "tool-loop regressed",
  ]);
  expect(pages[0]?.concentration).toMatchObject({ by: "release", key: "1.3.0" });
  const { evidence, concentration } = pages[0]!;
  expect(concentration!.evaluated + concentration!.rest.evaluated).toBe(evidence!.evaluated);
  const { releases } = await api.getSignal({ id: "false-refund" });
  const shippedMs = Date.parse(releases.find(({ release }) => release === "1.3.0")!.firstSeenAt);
  const { incidents } = await api.backtestSignal({ id: "false-refund" });
  expect(Math.abs(Date.parse(incidents[0]!.risingSince) - shippedMs)).toBeLessThan(2 * 3_600_000);
  expect(pages[1]?.reason).toContain("release 1.2.0");
  const { signals } = await api.listSignals();
  expect(signals.map(({ state }) => state)).toEqual(["escalating", "regressed", ...Array(8).fill("ongoing")]);
  for (const { id, sessions, detectorKind } of signals) {
    expect(sessions.errors, id).toBe(0);
    expect(detectorKind === "metric" ? sessions.evaluated : sessions.matched, id).toBeGreaterThan(0);
  }
  expect(await (await fetch(pages[0]!.signal.url)).text()).toMatch(/<!doctype html>/i);

  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
  expect(files()).toEqual(["signals.yaml"]);
}, 300_000);

test("stopped half way, it removes its data too", async () => {
  const { child, ended, files } = startDemo();
  await expect.poll(files, { timeout: 120_000 }).toHaveLength(2);
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 0, stderr: "", stdout: expect.not.stringContaining("surge") });
  expect(files()).toEqual(["signals.yaml"]);
});
