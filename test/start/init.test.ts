import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/runtime/settings.js";
import { loadSignalFiles } from "../../src/signal-files/read.js";
import { runCli } from "../support/cli.js";
import { tempFolder } from "../support/server.js";

function project() {
  const cwd = tempFolder();
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  return { cwd, read: (name: string) => readFileSync(join(cwd, name), "utf8") };
}

test("writes settings and seven signals that load, and shows both languages", async () => {
  const { cwd, read } = project();
  const { code, stdout } = await runCli(["init", "new/app"], { cwd });
  expect(code).toBe(0);
  expect(stdout).toMatch(/TypeScript.*NodeSDK.*Python.*TracerProvider/s);
  const files = await loadSignalFiles([join(cwd, "new/app/signals")]);
  expect(files.map(({ definition }) => definition.id)).toEqual([
    "cut-off-answer",
    "empty-answer",
    "model-error",
    "session-cost",
    "session-latency",
    "tool-error",
    "tool-loop",
  ]);

  const file = join(cwd, "new/app/signals.yaml");
  expect(loadConfig({ file, env: {} }).channels).toEqual({});
  writeFileSync(file, read("new/app/signals.yaml").replace(/^# (?=[a-z]+:| )/gm, ""));
  const env = { SLACK_WEBHOOK_URL: "https://example.com/hook", PAGERDUTY_KEY: "key", OPENAI_API_KEY: "key" };
  expect(loadConfig({ file, env }).owners).toEqual({ "agent-team": ["team", "oncall"] });
});

test("keeps what is there, and adds to .gitignore once, in its own line endings", async () => {
  const { cwd, read } = project();
  writeFileSync(join(cwd, "signals.yaml"), "quietPeriod: 5s\n");
  writeFileSync(join(cwd, ".gitignore"), "\ufeff/.artifacts\r\nnode_modules");
  await runCli(["init"], { cwd });
  const again = await runCli(["init"], { cwd });
  expect(again.stdout).not.toMatch(/^(wrote|added)/m);
  expect(read("signals.yaml")).toBe("quietPeriod: 5s\n");
  expect(read(".gitignore")).toBe(
    "\ufeff/.artifacts\r\nnode_modules\r\n# Signals\r\n.signals/\r\nqueue.json\r\nqueue.html\r\nqueue.md\r\n",
  );
});

test("settings in signals.yml are not passed over", async () => {
  const { cwd } = project();
  writeFileSync(join(cwd, "signals.yml"), "redaction: { fields: [address] }\n");
  expect((await runCli(["queue", "build"], { cwd })).stderr).toMatch(/^Rename signals.yml/);
});

test("says so when it cannot write", async () => {
  const { cwd } = project();
  writeFileSync(join(cwd, "a-file"), "");
  expect(await runCli(["init", "a-file"], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^Cannot write in .*a-file.*\n$/),
  });
});
