import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { createClient } from "../../src/client/client.js";
import { Random } from "../../src/demo/random.js";
import { airlineCounts, loadKnownCounts } from "../support/airline.js";
import { runCli, spawnServer } from "../support/cli.js";
import { postOtlp, signalOf, tempFolder } from "../support/server.js";
import { TOOL_ERROR, turns } from "../support/traffic.js";

let folder: string;
let server: Awaited<ReturnType<typeof spawnServer>>;

async function start(args: string[] = []) {
  server = await spawnServer(args, { cwd: folder });
  return createClient({ url: server.url });
}

beforeEach(() => {
  folder = tempFolder();
});
afterEach(async () => {
  await server.stop("SIGKILL");
  rmSync(folder, { recursive: true, force: true });
});

describe("with conversations whose counts are known", () => {
  test("kill -9 at random moments loses nothing that was acknowledged, and counts nothing twice", async () => {
    const data = await loadKnownCounts();
    const random = new Random(9);
    const unsent = new Set(data.requests(data.spans(), 60));
    const args = ["--signals", data.signalsFolder];
    let kills = 0;
    for (; unsent.size; kills++) {
      const api = await start(args);
      const { url } = server;
      const queue = [...unsent];
      // Counted in answers, so that every life makes progress however slow the machine is.
      let answersLeft = random.between(8, 22);
      let onEnough = () => {};
      const enough = new Promise<void>((resolve) => {
        onEnough = resolve;
      });
      async function sender() {
        for (let body = queue.shift(); body; body = queue.shift()) {
          await postOtlp(url, body);
          unsent.delete(body);
          if (--answersLeft === 0 || !unsent.size) onEnough();
        }
      }
      async function evaluator() {
        for (;;) await api.flush();
      }
      const work = Promise.allSettled([sender(), sender(), sender(), evaluator()]);
      await enough;
      await sleep(random.between(0, 30));
      await server.stop("SIGKILL");
      await work;
    }
    const api = await start(args);
    await api.flush();
    expect(kills).toBeGreaterThanOrEqual(3);
    expect(await airlineCounts(api, Object.keys(data.expected.signals))).toEqual(data.expected.signals);
    expect((await api.getSignal({ id: "tool-error" })).sessions.seen).toBe(data.expected.sessions);
  });
});

test("a backfill that is killed goes on by itself, and ends with the counts of live evaluation", async () => {
  let api = await start();
  await api.applySignal(signalOf({ id: "live", detector: TOOL_ERROR }));
  const sessions = Array.from({ length: 3000 }, (_, index) => ({
    session: `s${index}`,
    atMs: Date.now() - 1000 * index - 1000,
    user: `u${index % 90}`,
    release: `v${index % 3}`,
    tools: index % 7 ? [] : ["timeout", "refused"],
  }));
  await postOtlp(server.url, turns(...sessions));
  await api.flush();
  await api.applySignal(signalOf({ id: "late", detector: TOOL_ERROR }));
  let run = await api.startBackfill({ id: "late" });
  while (!run.done) run = await api.getBackfill({ id: "late" });
  await server.stop("SIGKILL");
  expect(run.done).toBeLessThan(3000);

  api = await start();
  expect((await api.getBackfill({ id: "late" })).done).toBeGreaterThanOrEqual(run.done);
  expect((await runCli(["backfill", "late", "--url", server.url])).stdout).toContain("Done: 3,000 sessions.");
  const { live, late } = await airlineCounts(api, ["live", "late"]);
  expect(late).toEqual(live);
  expect(late).toMatchObject({ eligible: 3000, matched: 429, occurrences: 858 });
});
