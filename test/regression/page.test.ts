import { once } from "node:events";
import { cpSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { launch } from "../support/cli.js";
import { accessibilityFaults, button, CHROMIUM, startBrowser, type TestBrowser } from "../web/browser.js";
import { ciIn, createProject, jsonLines, vitestReport } from "./project.js";

const MARKUP = '</script><script>document.title = "ran"</script><img src=x><!-- | `@team`';

describe.skipIf(!CHROMIUM)("queue.html", () => {
  let browser: TestBrowser;
  beforeAll(async () => {
    browser = await startBrowser("file://");
  });
  afterAll(() => browser.close());

  it("shows a model's markup as text, beside its baseline, in light and dark, and its commands work", async () => {
    const project = createProject({
      "before.json": vitestReport({ [MARKUP]: null }),
      "report.json": vitestReport({ [MARKUP]: `Error: ${MARKUP}` }),
      ".artifacts/evidence/one.json": {
        suite: "prompts.test.ts",
        name: MARKUP,
        input: { messages: [{ role: "user", content: MARKUP }] },
        baseline: "Returns take thirty days",
        output: `Returns take ages ${MARKUP}`,
        source: { signal: "wrong-policy", url: "javascript:void(0)" },
      },
    });
    await project.build("--report", "before.json");
    await project.build("--report", "report.json", "--previous", "queue.json");
    const address = pathToFileURL(project.path("queue.html")).href;
    const backgrounds = new Set<string>();
    let command = "";
    for (const [colorScheme, width] of [
      ["light", 1280],
      ["dark", 400],
    ] as const) {
      const page = await browser.open(address, { colorScheme, viewport: { width, height: 800 } });
      expect(await page.locator(".pane", { hasText: "New output" }).locator("pre").textContent()).toBe(
        `Returns take ages ${MARKUP}`,
      );
      expect((await page.locator("del").allTextContents()).join(" ")).toMatch(/^thirty\s+days$/);
      expect(await page.locator(".passes").allTextContents()).toEqual(["before1/1", "now0/1"]);
      expect(await page.locator(".origin").textContent()).toContain("wrong-policy");
      expect([await page.locator("img, a").count(), page.requested]).toEqual([0, [address]]);
      expect(await page.title()).toMatch(/^Regression queue/);
      expect(await accessibilityFaults(page)).toEqual([]);
      backgrounds.add(await page.evaluate<string>("getComputedStyle(document.body).backgroundColor"));
      command = (await page.locator(".command code").allTextContents())[1]!;
    }
    expect(backgrounds.size).toBe(2);
    expect(project.read("queue.md").replace(/`[^`]*`/g, "")).not.toMatch(/[<@]/);
    await project.signals([...command.split(" ").slice(1, -1), "The test is wrong."]);
    expect((await project.gate()).code).toBe(0);
  });

  it("draws 10,000 failures a page at a time, and finds one of them", async () => {
    const tests = Array.from({ length: 10_000 }, (_, index) => [
      `case ${index} of many`,
      `Error: cause ${"abc"[index % 3]}`,
    ]);
    const project = createProject({
      "report.json": vitestReport({ ...Object.fromEntries(tests), "the needle": "Error: cause c" }),
    });
    await project.build("--report", "report.json");
    const page = await browser.open(pathToFileURL(project.path("queue.html")).href);
    expect(await page.locator(".case").count()).toBe(50);
    await page.getByRole("button", { name: "Show more" }).click();
    expect(await page.locator(".case").count()).toBe(100);
    await page.getByRole("searchbox").fill("needle");
    expect(await page.locator(".case .name").allTextContents()).toEqual([expect.stringContaining("the needle")]);
  });

  it("puts the one blocker ahead of 400 cleared groups, finds what a case expects, and fits a phone", async () => {
    const words = (index: number) => [...String(index)].map((digit) => "qrstuvwxyz"[Number(digit)]).join(" ");
    const cleared = Object.fromEntries(
      Array.from({ length: 400 }, (_, index) => [`case ${index}`, `cause ${words(index)}`]),
    );
    const long = "name ".repeat(400).trim();
    const project = createProject({
      "report.json": vitestReport({ ...cleared, known: "the blocker" }),
      ".artifacts/evidence/a.json": { suite: "prompts.test.ts", name: long, expected: "a zebra", baseline: "an okapi" },
    });
    const ci = ciIn(project);
    const review = {
      disposition: "bad-test",
      failure: "",
      reason: "r",
      reviewer: "r",
      date: "2026-01-01",
      signatureVersion: 2,
    };
    const dispositions = ci
      .build(["report.json"])
      .groups.map(({ signature, caseIds }) => ({ signature, caseIds, ...review }));
    project.write("dispositions.json", { format: 1, dispositions });
    project.write("report.json", vitestReport({ ...cleared, known: "the blocker", [long]: "the blocker" }));
    ci.build(["report.json"]);
    expect(project.read("queue.md").split("cause ")[0]).toContain("the blocker");

    const page = await browser.open(pathToFileURL(project.path("queue.html")).href, {
      viewport: { width: 360, height: 800 },
    });
    const first = page.locator(".group").first();
    expect(await first.locator("summary").first().textContent()).toMatch(/the blocker.*1 new case of 2.*blocks/);
    expect(await first.locator(".case > summary").first().textContent()).toContain("not covered");
    expect((await first.locator(".command code").allTextContents()).join("\n")).toMatch(/--until/);
    expect((await first.locator(".name").first().boundingBox())?.width).toBeGreaterThan(150);
    expect((await first.locator(".case > summary").first().boundingBox())?.height).toBeLessThan(250);
    for (const word of ["zebra", "okapi"]) {
      await page.getByRole("searchbox").fill(word);
      await expect.poll(() => page.locator(".group > summary .count").allTextContents()).toEqual(["1 of 2"]);
    }
  });
});

describe.skipIf(!CHROMIUM)("signals queue review", () => {
  it("records decisions by key and by click, from a download and a checkout, for its own page only", async () => {
    const asking = (name: string) => ({
      name,
      input: { messages: [{ role: "user", content: name }] },
      expect: { output: "Yes." },
    });
    const files = { "datasets/returns.jsonl": jsonLines(asking("varies"), asking("wobbles")) };
    const [ci, checkout] = [createProject(files), createProject(files)];
    const agent =
      'if grep -q \'"wobbles","run":1\'; then echo \'{"output":"Yes."}\'; else echo \'{"output":"Sure."}\'; fi';
    const replay = ["replay", "datasets", "--runs", "2", "--command", agent];
    await ci.signals(replay);
    await ci.build();
    cpSync(ci.path("queue.json"), checkout.path("queue.json"));

    const { child, output } = launch(["queue", "review", "--reviewer", "Reviewer"], { cwd: checkout.folder });
    onTestFinished(() => void child.kill());
    while (!/http:\S+\s/.test(output.stdout)) await once(child.stdout, "data");
    const url = new URL(/http:\S+/.exec(output.stdout)![0]).origin;
    const foreign = { method: "POST", headers: { origin: "http://localhost:1", "content-type": "application/json" } };
    expect((await fetch(`${url}/review`, { ...foreign, body: "{}" })).status).toBe(403);

    const browser = await startBrowser(url);
    onTestFinished(browser.close);
    const page = await browser.open("/");
    await page.getByText("The gate blocks: 2 reasons").waitFor();
    await page.keyboard.press("a");
    expect(await page.locator("dialog .answer").allTextContents()).toEqual(["Sure."]);
    await page.getByLabel("Reason").fill("It means the same.");
    await page.keyboard.press("Enter");
    await page.getByText("The gate blocks: 1 reason").waitFor();
    await page.locator(".flaky .case > summary").click();
    await page.getByRole("button", { name: /^Quarantine/ }).click();
    await page.getByLabel("Reason").fill("It depends on the index.");
    expect(await accessibilityFaults(page)).toEqual([]);
    await button(page, "Record").click();
    await page.getByText("The gate passes").waitFor();

    expect(checkout.read("dispositions.json")).toContain('"reviewer": "Reviewer"');
    await checkout.signals(replay);
    expect((await checkout.build()).summary).toMatchObject({ passed: 1, flaky: 1 });
    expect((await checkout.gate()).code).toBe(0);
  });
});
