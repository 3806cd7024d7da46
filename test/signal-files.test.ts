import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { loadSignalFiles, parseSignalText } from "../src/signal-files/read.js";
import { runCli } from "./support/cli.js";
import { JUDGE_KEY, startMockJudge } from "./support/mock-judge.js";
import { tempFolder } from "./support/server.js";

let folder: string;
beforeEach(() => {
  folder = tempFolder();
});
afterEach(() => rmSync(folder, { recursive: true }));

function write(files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

const head = (id = "a") => `id: ${id}\nname: A\ndefinition: It fails.\n`;
const said = (text) => JSON.stringify({ messages: [{ role: "assistant", text }] });

describe("a mistake is refused with file, line and cause", () => {
  test.each([
    ["detector:\n  rule: toolCalls.filter(t, t.faild)", /a\.yaml:5: detector\.rule: unknown field "faild"/],
    ["\nscope: relase == 'v1'", /a\.yaml:5: scope: unknown field "relase"\. Did you mean "release"/],
    ["detecter:\n  rule: true", /a\.yaml:4: detecter: unknown key/],
    ["priority: soon", /a\.yaml:4: priority: .*"urgent"/],
    ["alert:\n  shift: 2\n  for: 10", /a\.yaml:6: alert\.for: expected a duration/],
    ["detector:\n  rule: true\n  script: ./s.ts", /a\.yaml:4: detector: give exactly one/],
    ["detector:\n  judge:\n    rubric: x\n    sample: 20", /a\.yaml:7: detector\.judge\.sample: .*0\.25 for 25%/],
    ["detector: partial", /a\.yaml:4: detector: expected one of the keys rule/],
    ["alert: { above: 25% }", /a\.yaml:4: alert\.above: .*0\.25 for 25%/],
    ["detector:\n  script: ./gone.ts", /a\.yaml:5: detector\.script: Cannot read .*gone\.ts/],
    ["detector:\n  script: ./s.ts", /a\.yaml:5: detector\.script: s\.ts:2/],
    ["examples:\n  - session: ./e.json\n    match: true", /a\.yaml:5: .*e\.json is not a session.*"toolcalls"/],
    ["examples:\n  - match: true", /a\.yaml:5: examples\.0\.session/],
    ['scope: "x" in scores', /a\.yaml:4: .*single quotes/],
  ])("%j", async (text, problem) => {
    write({ "a.yaml": head() + text, "s.ts": "\nexport default () => {{", "e.json": '{"toolcalls": []}' });
    await expect(loadSignalFiles([folder])).rejects.toThrow(problem);
  });

  test("every file's mistakes are listed, and an id is used once", async () => {
    write({ "a.yaml": head(), "b.yml": head(), "team/c.yaml": "id: c" });
    await expect(loadSignalFiles([folder])).rejects.toThrow(/b\.yml:1: id: "a" is also the id in .*c\.yaml:1: name/s);
  });

  test("text from the API cannot name a file", async () => {
    write({ "s.ts": "export default () => true" });
    await expect(parseSignalText(`${head()}detector: { script: ${join(folder, "s.ts")} }`)).rejects.toThrow(
      "text cannot name a file",
    );
  });
});

test("files saved on Windows give the same definition", async () => {
  const files = {
    "a.yaml": `${head()}detector:\n  script: ./s.ts\nexamples:\n  - { session: ./e.json, match: true }\n`,
    "s.ts": "export default () =>\n  true;\n",
    "e.json": `${said("Hi")}\n`,
  };
  write(files);
  const clean = await loadSignalFiles([folder]);
  write(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [name, `\ufeff${text.replaceAll("\n", "\r\n")}`])),
  );
  expect((await loadSignalFiles([folder]))[0]?.definition).toEqual(clean[0]?.definition);
});

describe("signals test", () => {
  const examples = `examples:
  - { session: ./rude.json, match: true, note: shouts }
  - { session: ./kind.json, match: false }
`;
  const run = (args: string[] = [], env = {}) => runCli(["test", ...args], { cwd: folder, env });
  beforeEach(() => write({ "signals/rude.json": said("RUDE"), "signals/kind.json": said("Gladly") }));

  test("exits 1 for a wrong answer or an error, and says which example", async () => {
    write({
      "signals/a.yaml": `${head("right")}detector: { rule: output == "RUDE" }\n${examples}`,
      "signals/b.yaml": `${head("wrong")}detector: { rule: false }\n${examples}`,
      "signals/c.yaml": `${head("broken")}detector: { rule: scores.x > 1 }\n${examples}`,
      "signals/d.yaml": head("bare"),
    });
    const { code, stdout } = await run();
    expect(code).toBe(1);
    expect(stdout).toContain("pass  right: 2 examples");
    expect(stdout).toContain("./rude.json (shouts): expected match, got no match");
    expect(stdout).toMatch(/kind\.json: expected no match, got error\n.*No such key: x/);
    expect(stdout).toContain("skip  bare: it has no examples");
    expect(stdout).toContain("3 examples passed, 3 failed.");
  });

  test("asks a judge about every example whatever the sample, and needs only the judge's secrets", async () => {
    const mock = await startMockJudge();
    try {
      write({ "signals/a.yaml": `${head()}detector: { judge: { rubric: Is rude., sample: 0.0001 } }\n${examples}` });
      expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining("No judge is set up") });
      expect(await run(["--skip-judges"])).toMatchObject({ code: 0, stdout: expect.stringContaining("skip  a") });
      const judge = { ...mock.settings, apiKey: "${KEY}" };
      write({ "signals.yaml": JSON.stringify({ judge, channels: { team: { slack: { url: "${NOT_SET}" } } } }) });
      const { code, stdout } = await run(["--json"], { KEY: JUDGE_KEY });
      expect([code, JSON.parse(stdout).passed, mock.requests.length]).toEqual([0, 2, 2]);
    } finally {
      await mock.close();
    }
  });
});
