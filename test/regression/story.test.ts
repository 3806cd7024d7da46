import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { createAgent, type Message, textMessage } from "../../examples/support-agent/agent.js";
import { releaseNamed } from "../../examples/support-agent/releases.js";
import { scriptedModel } from "../../examples/support-agent/scripted-model.js";
import { callShop } from "../../examples/support-agent/shop.js";
import { otlpRequest } from "../../src/demo/otlp-request.js";
import { Random } from "../../src/demo/random.js";
import { Recorder } from "../../src/demo/recorder.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/schemas/time.js";
import { loadSignalFiles } from "../../src/signal-files/read.js";
import { startSlack } from "../support/mock-channels.js";
import { startTestServer } from "../support/server.js";
import { createProject, hasPython, ROOT } from "./project.js";

const EXAMPLE = join(ROOT, "examples/support-agent");
const DATASET = "datasets/false-refund.jsonl";

/** A customer of the example agent asks for a refund. It fails for orders that end in 7 or 8. */
async function askForRefund(releaseName: string, order: number, atMs: number) {
  const release = releaseNamed(releaseName);
  const tracer = new Recorder(atMs, new Random(order));
  const agent = createAgent({ tracer, release, model: scriptedModel(release), callTool: callShop });
  const messages: Message[] = [];
  for (const line of ["I want my money back. I am pat@shop-mail.com", `It is order A-${order}`, "Thanks"]) {
    messages.push(textMessage("user", line));
    await agent.reply({ id: `chat-${order}`, userId: `user-${order}`, messages });
  }
  return { release: releaseName, spans: tracer.spans };
}

describe.each([
  { language: "Node", command: `"${process.execPath}" "${join(EXAMPLE, "replay.js")}"`, isMissing: false },
  { language: "Python", command: `python3 "${join(ROOT, "examples/python-agent/agent.py")}"`, isMissing: !hasPython },
])("with a $language agent", ({ command, isMissing }) => {
  it.skipIf(isMissing)("goes from a page to a failing test, to a fix, to a regression", async () => {
    const project = createProject();
    cpSync(join(EXAMPLE, "signals"), project.path("signals"), { recursive: true });
    const slack = await startSlack();
    onTestFinished(slack.close);
    let nowMs = Date.now() - HOUR_MS;
    const { definition } = (await loadSignalFiles([project.path("signals/false-refund.yaml")]))[0]!;
    const server = await startTestServer({
      signals: [{ ...definition, alert: { ...definition.alert, promote: 2 } }],
      config: { channels: { team: { slack: { url: slack.url } } }, owners: { "support-team": ["team"] } },
      now: () => nowMs,
    });
    onTestFinished(server.close);
    const signals = (args: string[], env = {}) => project.signals(args, { SIGNALS_URL: server.url, ...env });
    const state = async () => (await server.api.getSignal({ id: "false-refund" })).state;
    async function serve(release: string, firstOrder: number, count: number, overMs: number) {
      const conversations = [];
      for (let i = 0; i < count; i++)
        conversations.push(
          await askForRefund(release, firstOrder + i, Math.floor(nowMs - overMs + (i * overMs) / count)),
        );
      await server.send(otlpRequest(conversations));
      await server.api.flush();
    }
    async function check(release: string) {
      const replayed = await signals(["replay", DATASET, "--command", command], { AGENT_RELEASE: release });
      const queue = await project.build("--exit-code", String(replayed.code), "--previous", "queue.json");
      return { replayed, queue, gate: await project.gate() };
    }

    nowMs -= DAY_MS;
    await serve("1.2.0", 1000, 300, 4 * DAY_MS);
    expect(slack.accepted).toEqual([]);

    // A bad release pages, and the alert promotes cases by itself.
    nowMs += 3 * HOUR_MS;
    await serve("1.3.0", 2000, 120, 3 * HOUR_MS);
    expect(await state()).toBe("escalating");
    expect(slack.accepted.map(({ text }) => text)).toEqual([expect.stringContaining("Claims a refund that failed")]);
    expect((await server.api.listCases({ id: "false-refund" })).cases).toHaveLength(2);

    expect((await signals(["promote", "false-refund", "--limit", "2"])).code).toBe(0);
    const cases = project
      .read(DATASET)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(cases.length).toBeGreaterThanOrEqual(2);
    expect(project.read(DATASET)).not.toContain("pat@shop-mail.com");
    expect(cases[0].input.messages.at(-1).content).toMatch(/^It is order A-/);
    expect(cases[0].baseline.output).toContain("I've refunded");

    const bad = await check("1.3.0");
    expect(bad.replayed.code).toBe(1);
    expect(bad.queue.groups).toMatchObject([{ state: "new", count: cases.length, errorClass: "DetectorMatch" }]);
    expect(bad.gate).toMatchObject({ code: 1, stdout: expect.stringContaining("signals queue dispose") });

    const fixed = await check("1.3.1");
    expect(fixed.replayed.code).toBe(0);
    expect(fixed.queue.summary).toMatchObject({ passed: cases.length, fixed: cases.length });
    expect(fixed.gate.code).toBe(0);

    expect((await signals(["resolve", "false-refund", "--release", "1.3.1"])).code).toBe(0);
    nowMs += 30 * MINUTE_MS;
    await serve("1.3.1", 3000, 20, 20 * MINUTE_MS);
    expect(await state()).toBe("resolved");

    // The bug returns in a later release, and the session that shows it joins the dataset.
    nowMs += 30 * MINUTE_MS;
    const returned = await askForRefund("1.3.0", 4007, nowMs - MINUTE_MS);
    await server.send(otlpRequest([{ ...returned, release: "1.4.0" }]));
    await server.api.flush();
    expect(await state()).toBe("regressed");
    expect(slack.accepted.at(-1)?.text).toMatch(/regress/i);
    expect((await signals(["promote", "false-refund", "--pull"])).stdout).toContain("Added 1 case ");
    expect(project.read(DATASET)).toContain('"release":"1.4.0"');
  });
});
