import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/schemas/time.js";
import { startSlack } from "../support/mock-channels.js";
import { type MockJudge, startMockJudge, verdict } from "../support/mock-judge.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { type Turn, turns } from "../support/traffic.js";
import { accessibilityFaults, button, CHROMIUM, region, settled, startBrowser, type TestBrowser } from "./browser.js";

const HTML = `<img src=x onerror="document.title='run'"><script>document.title='run'</script><a href="javascript:1">x</a>`;
const AWKWARD_ID = "a/b?c#d 100% <i>";
const JUDGES_REASON = "It sends the <b>customer</b> away.";
const NOW_MS = Date.now();

const failing = (error: string) => ({ rule: `toolCalls.filter(t, t.error.contains("${error}"))` });
const SIGNALS = [
  signalOf({ id: "a-quiet-one", name: "Nobody says sorry", owner: "tone", detector: { rule: 'output == "sorry"' } }),
  signalOf({
    id: "markup",
    name: `Named ${HTML}`,
    definition: HTML,
    detector: { rule: 'messages.filter(m, m.text.contains("<img"))' },
  }),
  signalOf({ id: "rude", name: "The answer is rude", detector: { judge: { rubric: "Is the assistant rude?" } } }),
  signalOf({
    id: "timeout",
    name: "The lookup times out",
    owner: "shop",
    priority: "urgent",
    detector: failing("timed out"),
    alert: { above: 0.25, notify: ["team"] },
  }),
];

/** Three hours, a session a minute. In the last hour release 2.0 takes half of them, and its lookups all time out. */
function traffic(): Turn[] {
  const recent = Array.from({ length: 180 }, (_, minute): Turn => {
    const bad = minute >= 120 && minute % 2 === 0;
    return {
      session: `s${minute}`,
      atMs: NOW_MS - 3 * HOUR_MS + (minute - 1) * MINUTE_MS,
      release: bad ? "2.0" : minute < 18 ? undefined : "1.0",
      user: `u${minute % 12}`,
      question: `Where is order ${minute}?`,
      answer: minute % 10 === 1 ? "RUDE: go away." : "It is on its way.",
      tools: [bad ? "the lookup timed out" : minute % 30 === 5 ? `shelf ${minute} is locked` : null],
    };
  });
  const markup = {
    session: AWKWARD_ID,
    atMs: NOW_MS - 2 * DAY_MS,
    release: HTML,
    user: HTML,
    question: HTML,
    answer: HTML,
  };
  return [{ ...markup, tools: [HTML] }, ...recent];
}

describe.skipIf(!CHROMIUM)("the web interface", () => {
  let slack: Awaited<ReturnType<typeof startSlack>>;
  let judge: MockJudge;
  let server: TestServer;
  let browser: TestBrowser;

  beforeAll(async () => {
    slack = await startSlack();
    judge = await startMockJudge();
    judge.answer = ({ conversation }) =>
      conversation.includes("RUDE")
        ? verdict(true, { reason: JUDGES_REASON, step: Number(/(\d+).*RUDE/.exec(conversation)![1]) })
        : verdict(false);
    server = await startTestServer({
      signals: SIGNALS,
      config: { judge: judge.settings, channels: { team: { slack: { url: slack.url } } } },
    });
    await server.send(turns(...traffic()));
    await server.api.flush();
    browser = await startBrowser(server.url);
  });

  afterAll(async () => {
    await browser?.close();
    await server?.close();
    await slack?.close();
    await judge?.close();
  });

  test("shows each release's canary verdict, with the signals and sessions behind it", async () => {
    const page = await browser.open("/releases");
    const shop = region(page, "shop");
    await button(shop, "Worse against 1.0").waitFor();
    await shop.getByRole("row", { name: /The lookup times out Worse 100% \(\d+ of \d+\) 0%/ }).waitFor();
    await shop.getByRole("list", { name: "Sessions that show The lookup times out" }).getByText("s178").waitFor();
  });

  test("lists what is escalating first, and keeps the filters in the address", async () => {
    const page = await browser.open("/");
    const rows = page.locator("tbody tr");
    expect(await rows.first().innerText()).toMatch(
      /Escalating.*The lookup times out.*16\.6%.*30 of 181.*shop.*Urgent/s,
    );

    await page.getByRole("link", { name: "24h" }).click();
    await rows.first().getByText("30 of 180").waitFor();
    await page.getByLabel("Owner").selectOption("tone");
    await page.reload();
    await settled(page);
    expect(new URL(page.url()).search).toBe("?since=24h&owner=tone");
    expect(await rows.locator("a").allInnerTexts()).toEqual(["Nobody says sorry"]);

    await page.keyboard.press("/");
    await page.keyboard.type("no such words");
    await page.goBack();
    await page.getByText("Nobody says sorry").waitFor();
    await page.goForward();
    await page.getByRole("link", { name: "Show all signals" }).click();
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "The lookup times out" }).waitFor();
    expect(new URL(page.url()).search).toBe("?since=24h");
    const trail = page.getByRole("navigation", { name: "Breadcrumb" }).getByRole("link");
    expect(await trail.getAttribute("href")).toBe("/?since=24h&state=all");
  });

  test("states a chart's window, denominator, version and sampling, and marks the slices", async () => {
    const page = await browser.open("/signals/timeout?since=24h");
    await settled(page);
    const rate = region(page, "Rate");
    expect(await rate.locator(".card-foot").innerText()).toMatch(
      / – .* UTC.*evaluated sessions.*Rule v1 · no sampling/,
    );
    expect(await rate.locator("canvas").count()).toBe(2);
    await button(rate, "Table").click();
    const cells = await rate.locator("tbody td:nth-of-type(2)").allInnerTexts();
    const total = (side: number) => cells.reduce((sum, cell) => sum + Number(cell.split(" of ")[side]), 0);
    expect([total(0), total(1)]).toEqual([30, 180]);
    for (const event of ["Incident", "Release 2.0"]) expect(await rate.locator("tbody").innerText()).toContain(event);

    const slices = await region(page, "Slices").locator("tbody").innerText();
    expect(slices).toMatch(/2\.0\s+Concentrated\s+100%.*30 of 30/s);
    expect(slices).toMatch(/Unlabelled\s+10% of sessions.*0 of 18/s);
  });

  test("zooms the window to a stretch dragged on the chart", async () => {
    const page = await browser.open("/signals/timeout?since=4h");
    await settled(page);
    const plot = page.locator(".u-over").first();
    const { width } = (await plot.boundingBox())!;
    await plot.dragTo(plot, { sourcePosition: { x: 2, y: 50 }, targetPosition: { x: width / 2, y: 50 }, steps: 3 });
    await region(page, "Occurrences").getByText("No occurrence in this window").waitFor();
    await page.goBack();
    await region(page, "Rate").getByText("30 of 180").waitFor();
  });

  test("shows HTML as text, under a policy that lets no string become markup", async () => {
    const page = await browser.open("/signals/markup");
    await region(page, "Occurrences").locator("[data-row]").first().click();
    await page.getByRole("heading", { name: `Session ${AWKWARD_ID}` }).waitFor();
    const policy = (await page.reload())!.headers()["content-security-policy"];
    await page.locator(".step.marked").first().waitFor();
    expect(await page.locator(".message .prose").allInnerTexts()).toEqual([HTML, HTML]);
    expect(await page.locator(".fold-error").innerText()).toBe(HTML);
    expect(await page.locator('main :is(img, script, i, [href^="javascript"])').count()).toBe(0);
    expect(await page.title()).toBe(`Session ${AWKWARD_ID} · Signals`);
    expect(policy).toMatch(/default-src 'none'.*script-src 'self';.*require-trusted-types-for 'script'/);
    expect(policy).not.toContain("unsafe");
  });

  test("marks the step that a judge names, with its reason", async () => {
    const page = await browser.open("/sessions/s11?signal=rude");
    const step = await page.locator(".step.marked").innerText();
    expect(step).toContain(JUDGES_REASON);
    expect(step).toContain("RUDE: go away.");
  });

  test("labels by keyboard, and reveals the detector's answer only afterwards", async () => {
    const page = await browser.open("/signals/rude/calibrate");
    const review = region(page, "Session to label");
    const given: boolean[] = [];
    for (const place of [1, 2, 3]) {
      await review.getByText(new RegExp(`^${place} of`)).waitFor();
      const rude = (await review.getByRole("list").innerText()).includes("RUDE");
      if (place === 1) expect(await page.getByText("The detector said").count()).toBe(0);
      // The third answer contradicts the detector.
      given.push(place === 3 ? !rude : rude);
      await page.keyboard.press(given.at(-1) ? "y" : "n");
    }
    await region(page, "Previous session").getByText("Disagrees").waitFor();
    await region(page, "Alignment").getByText("3 labels on version 1").waitFor();
    expect(page.requested.filter((url) => /verdicts|occurrences/.test(url))).toEqual([]);

    const { labels } = await server.api.listLabels({ id: "rude" });
    expect(labels.map(({ match }) => match).reverse()).toEqual(given);
    const { confusion } = await server.api.getAlignment({ id: "rude" });
    expect(confusion.falsePositive + confusion.falseNegative).toBe(1);
  });

  test.for([
    ["light", 1280],
    ["dark", 375],
  ] as const)("passes axe on every screen in %s at %i pixels", async ([colorScheme, width]) => {
    const page = await browser.open("/", { colorScheme, viewport: { width, height: 800 } });
    const session = "/sessions/s178?signal=timeout";
    const screens = [
      "/",
      "/signals/timeout",
      session,
      `${session}&view=timeline`,
      "/sessions?text=order",
      "/signals/rude/labels",
      "/new",
      "/calibrate",
      "/signals/rude/calibrate",
    ];
    for (const address of [...screens, "/releases", "/discover", "/status", "/signals/markup"]) {
      await page.goto(address);
      expect(await accessibilityFaults(page), address).toEqual([]);
      expect(await page.getByRole("alert").allInnerTexts(), address).toEqual([]);
    }
    await page.keyboard.press("r");
    await page.getByRole("dialog").waitFor();
    expect(await accessibilityFaults(page), "a dialog").toEqual([]);
  });

  test("assigns, mutes, ignores and reopens, and keeps a refused form open", async () => {
    const page = await browser.open("/signals/a-quiet-one");
    const dialog = page.getByRole("dialog");
    const state = () => server.api.getSignal({ id: "a-quiet-one" });
    async function act(name: string, fields: Record<string, string> = {}) {
      await button(page.locator("header"), name).click();
      for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label, { exact: true }).fill(value);
      await button(dialog, name).click();
    }
    await act("Assign", { Owner: "Zoë's team" });
    await region(page, "Details").getByText("Zoë's team").waitFor();

    await act("Mute", { For: "a while" });
    expect(await dialog.getByRole("alert").innerText()).toContain("expected a duration");
    await page.keyboard.press("Escape");
    await act("Mute", { For: "2h" });
    await button(page, "Unmute").waitFor();
    expect((await state()).mutedUntil).not.toBeNull();

    await act("Unmute");
    await act("Ignore", { Note: "Too rare." });
    await act("Reopen");
    await button(page, "Resolve").waitFor();
    const { history } = await state();
    expect(history.map(({ action }) => action)).toEqual([
      "created",
      "assigned",
      "muted",
      "unmuted",
      "ignored",
      "reopened",
    ]);
    expect(await region(page, "History").innerText()).toContain("Ignored as noise. Too rare.");
  });

  test("goes from the link in a page to the evidence, a label, a case and a resolve", async () => {
    const [link] = new RegExp(`${server.url}/signals/timeout[^"|>\\s\\\\]*`).exec(JSON.stringify(slack.accepted))!;
    const page = await browser.open(link);
    const trouble = region(page, "What is happening");
    await trouble.getByText("Release 2.0", { exact: true }).waitFor();
    const [counts] = /\d+ of \d+/.exec(await trouble.innerText())!;
    expect(JSON.stringify(slack.accepted)).toContain(`(${counts})`);

    await trouble.getByRole("link", { name: "Open the evidence" }).click();
    expect(await page.locator(".step.marked:focus").innerText()).toContain("the lookup timed out");
    expect(await page.getByRole("list", { name: "Conversation" }).innerText()).toContain("Where is order 178?");
    await page.getByRole("link", { name: "Timeline" }).click();
    expect(await page.locator("tr.marked").innerText()).toMatch(/execute_tool lookup\s+Failed\s+Match/);

    await button(page, "Match").click();
    await page.getByRole("button", { name: "Match", pressed: true }).waitFor();
    expect((await server.api.listLabels({ id: "timeout" })).labels).toMatchObject([{ sessionId: "s178", match: true }]);

    await page.getByRole("navigation", { name: "Breadcrumb" }).getByText("The lookup times out").click();
    const dialog = page.getByRole("dialog");
    const before = (await server.api.listCases({ id: "timeout" })).cases.length;
    await button(page, "Promote").click();
    await dialog.getByLabel("Sessions to choose").fill("30");
    await page.keyboard.press("Enter");
    await dialog.getByText(`Added ${30 - before} cases.`).waitFor();
    await page.keyboard.press("Escape");
    await region(page, "Fix and cases").getByText("30 regression cases").waitFor();

    await page.keyboard.press("r");
    await dialog.getByLabel("Fixed in release").fill("2.1");
    await dialog.getByLabel("Link to the fix").fill("https://example.com/pull/7");
    await page.keyboard.press("Enter");
    await trouble.waitFor({ state: "detached" });
    expect(await server.api.getSignal({ id: "timeout" })).toMatchObject({
      state: "resolved",
      resolution: { release: "2.1", below: null },
      links: [{ url: "https://example.com/pull/7" }],
    });

    await server.api.muteSignal({ id: "timeout", for: "1h" });
    await server.send(turns({ session: "again", atMs: Date.now(), release: "2.1", tools: ["the lookup timed out"] }));
    await server.api.flush();
    await page.reload();
    await trouble.getByText(/It happened again at \w{3} \d+, \d\d:\d\d, on release 2\.1/).waitFor();

    await server.send(turns({ session: "straggler", atMs: Date.now(), release: "2.0", tools: ["it timed out"] }));
    await server.api.flush();
    await page.reload();
    await trouble.getByText("Release 2.1", { exact: true }).waitFor();
    expect(await trouble.innerText()).toContain("1 of 1 sessions");
    await trouble.getByRole("link", { name: "Open the evidence" }).click();
    expect(await page.getByRole("heading", { name: /^Session \w/ }).innerText()).toBe("Session again");

    await page.goto("/");
    const rise = page.locator(".rise");
    expect(await rise.innerText()).toMatch(/^Regressed .* at 100% \(1 of 1\) · release 2\.1 · page held back/);
    await rise.getByRole("link", { name: "Evidence" }).click();
    await page.getByRole("heading", { name: "Session again" }).waitFor();
  });

  test("warns beside a rate that leaves many sessions out", async () => {
    await server.api.applySignal(signalOf({ id: "frail", detector: { rule: 'userId == "u3" || scores.absent > 0' } }));
    await server.send(turns(...["u3", "u4", "u5"].map((user) => ({ session: user, user, atMs: Date.now() }))));
    await server.api.flush();
    const page = await browser.open("/?q=frail");
    const doubts = /failed on 66\.7% \(2 of 3\).*has not seen 183 of/s;
    expect(await page.locator("tbody tr").innerText()).toMatch(doubts);
    await page.getByRole("link", { name: "frail" }).click();
    await region(page, "Rate").waitFor();
    expect((await page.locator(".notice").allInnerTexts()).join()).toMatch(doubts);
  });

  test("shows the causes within signals when nothing is uncovered", async () => {
    await server.api.applySignal(signalOf({ id: "any", detector: failing("") }));
    const page = await browser.open("/discover");
    await region(page, "Candidates")
      .getByRole("link", { name: /is locked/ })
      .waitFor();
    await page.getByRole("link", { name: "Uncovered" }).click();
    await page.getByText("No uncovered group").waitFor();
  });
});
