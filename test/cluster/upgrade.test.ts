/** The steps of docs/upgrading.md, from the release's own code, with work waiting at every stage. */
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { current, released } from "../upgrade/versions.js";
import { clusterConfig } from "./cluster.js";
import { eventually, scratchFolder } from "./servers/daemon.js";
import { requestOf, spansOf } from "./traffic.js";

test("a released cluster upgrades with records in its topic, sessions in its queue, and its collector still running", async () => {
  const folder = scratchFolder("upgrade");
  writeFileSync(join(folder, "signals.yaml"), stringify(await clusterConfig(inject("servers"))));
  const WORKERS = ["--role", "detector,alerts,api"];
  const [collector, old] = await Promise.all([
    released.serve(folder, ["--role", "collector"]),
    released.serve(folder, WORKERS),
  ]);
  const running = [collector, old];
  onTestFinished(() => Promise.all(running.map((one) => one.stop())).then(() => rmSync(folder, { recursive: true })));
  const send = (spans: ReturnType<typeof spansOf>) => collector.call("POST /v1/traces", requestOf(spans));

  await old.call("PUT /api/signals/tool-calls", {
    id: "tool-calls",
    name: "Tool calls",
    definition: "It calls a tool.",
    detector: { rule: "toolCalls" },
  });
  const evaluated = ["done", "resumed"].flatMap((session) => spansOf({ session }));
  await send(evaluated);
  await old.call("POST /api/flush");
  const split = spansOf({ session: "split" });
  await send([...spansOf({ session: "queued" }), ...split.slice(0, -1)]);
  await eventually("the release to store them", async () => (await old.call("GET /api/status")).backlog.queued === 2);
  await old.stop();

  await send([
    ...split.slice(-1),
    ...spansOf({ session: "resumed", turn: 1 }),
    ...spansOf({ session: "in-topic" }),
    ...evaluated,
  ]);
  const upgraded = await current.serve(folder, WORKERS);
  running.push(upgraded);
  await send(spansOf({ session: "later" }));
  await upgraded.call("POST /api/flush");
  expect(await upgraded.call("GET /api/signals/tool-calls")).toMatchObject({
    sessions: { seen: 6, matched: 6 },
    occurrences: 7,
  });
  expect(await upgraded.call("GET /api/sessions/split")).toMatchObject({ spanCount: 3, partial: false });
  expect((await upgraded.call("GET /api/sessions/resumed")).messages).toHaveLength(4);
  expect((await upgraded.call("GET /api/status")).stream).toMatchObject({ records: 0, deadLetters: 0 });
});
