import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, it, onTestFinished } from "vitest";
import { loadSignalFiles } from "../src/signal-files/read.js";
import { createProject, jsonLines } from "./regression/project.js";
import { TEST_DATA } from "./support/airline.js";
import { launch } from "./support/cli.js";
import { signalOf, startTestServer } from "./support/server.js";

const failing = (fields = {}) => ({
  ...fields,
  messages: [
    { role: "user", content: "Pay it" },
    { role: "assistant", tool_calls: [{ id: "c", function: { name: "pay", arguments: "{}" } }] },
    { role: "tool", tool_call_id: "c", content: "Error: card declined" },
    { role: "assistant", content: "That failed." },
  ],
});

it.skipIf(!TEST_DATA)(
  "gives the known counts of the airline data as chat lines, also when they come twice",
  async () => {
    const folder = join(TEST_DATA!, "data/tau-airline");
    const runs = JSON.parse(String(gunzipSync(readFileSync(join(folder, "gpt-4o-airline.json.gz")))));
    const expected = JSON.parse(readFileSync(join(folder, "expected.json"), "utf8"));
    const project = createProject({ "chats.jsonl": jsonLines(...runs) });
    const files = await loadSignalFiles([join(folder, "signals")]);
    const server = await startTestServer({ signals: files.map(({ definition }) => definition) });
    onTestFinished(server.close);
    const flags =
      "--messages traj --id task_id,trial --user info.task.user_id --release trial --scores task_success=reward";
    for (let round = 0; round < 2; round++) {
      const { stdout } = await project.signals(["import", "chats.jsonl", "--url", server.url, ...flags.split(" ")]);
      expect(stdout).toContain("Imported 200 transcripts");
      await server.api.flush();
      for (const { id, sessions, occurrences, users } of (await server.api.listSignals({})).signals) {
        const { eligible, matched } = sessions;
        expect(expected.signals[id], `${id} in round ${round}`).toMatchObject({
          eligible,
          matched,
          occurrences,
          affectedUsers: users.affected,
        });
      }
    }
  },
);

it("lets a transcript with no time regress nothing, and one with a time do so", async () => {
  let aheadMs = -60_000;
  const signals = [signalOf({ id: "tool-error", detector: { rule: "toolCalls.filter(t, t.failed)" } })];
  const server = await startTestServer({ signals, now: () => Date.now() + aheadMs });
  onTestFinished(server.close);
  await server.api.resolveSignal({ id: "tool-error" });
  aheadMs = 60_000;
  const project = createProject({
    "old.jsonl": jsonLines(failing()),
    "new.jsonl": jsonLines(failing({ time: Date.now() })),
  });
  async function after(file: string) {
    await project.signals(["import", file, "--url", server.url]);
    await server.api.flush();
    const { state, sessions } = await server.api.getSignal({ id: "tool-error" });
    return [state, sessions.matched];
  }
  expect(await after("old.jsonl")).toEqual(["resolved", 1]);
  expect(await after("new.jsonl")).toEqual(["regressed", 2]);
});

it("scans old conversations past a bad line, keeps the interface up, and leaves nothing behind", async () => {
  const fine = { time: "2023-05-01", messages: failing().messages.toSpliced(1, 2) };
  const project = createProject({
    "chats.jsonl": `${jsonLines(failing({ id: "a", time: "2023-05-02" }), fine)}{"cut`,
    "tmp/.keep": "",
  });
  const { child, output, ended } = launch(["scan", "chats.jsonl", "--open"], {
    cwd: project.folder,
    env: { TMPDIR: project.path("tmp") },
  });
  onTestFinished(() => void child.kill());
  await expect.poll(() => output.stdout, { timeout: 120_000 }).toContain("until Ctrl-C");
  expect(output.stdout).toMatch(
    /100% {2}A tool call fails.*1 of the 1 conversation.*a {2}pay: Error: card declined.*by cause/s,
  );
  expect(output.stderr).toMatch(/^chats.jsonl:3: /);
  const { origin, search } = new URL(/http:\S+/.exec(output.stdout)![0]);
  expect((await (await fetch(`${origin}/api/sessions${search}`)).json()).sessions).toHaveLength(2);
  child.kill("SIGINT");
  await ended;
  expect(readdirSync(project.path("tmp"))).toEqual([".keep"]);
});
