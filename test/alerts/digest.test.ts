import { afterAll, beforeAll, expect, test } from "vitest";
import { sendDueDigests } from "../../src/alerts/digest.js";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/schemas/time.js";
import { startSlack } from "../support/mock-channels.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { turns } from "../support/traffic.js";

/** A Monday, 08:30 in Berlin. */
const MONDAY_MS = Date.UTC(2030, 0, 14, 7, 30);
const saying = (id: string, more = {}) => signalOf({ id, detector: { rule: `output.contains("${id}")` }, ...more });

let nowMs = MONDAY_MS - 15 * DAY_MS;
let slack: Awaited<ReturnType<typeof startSlack>>;
let server: TestServer;

async function week(endMs: number, name: string, words: (n: number) => string) {
  nowMs = endMs;
  const atMs = endMs - DAY_MS;
  await server.send(turns(...Array.from({ length: 60 }, (_, n) => ({ session: name + n, atMs, answer: words(n) }))));
  await server.api.flush();
}

beforeAll(async () => {
  slack = await startSlack();
  server = await startTestServer({
    now: () => nowMs,
    signals: [
      saying("rising"),
      saying("falling"),
      saying("even"),
      saying("unseen", { scope: 'output.contains("old")' }),
    ],
    config: {
      timeZone: "Europe/Berlin",
      channels: { team: { slack: { url: slack.url } } },
      digest: { notify: ["team"] },
    },
  });
  await week(MONDAY_MS - 7 * DAY_MS, "a", (n) => `old ${n < 30 ? "falling" : ""} ${n < 10 ? "even" : ""}`);
  nowMs += DAY_MS;
  await server.api.applySignal(saying("fresh", { name: "<!channel> Fresh" }));
  await week(MONDAY_MS, "b", (n) => `new ${n < 30 ? "rising" : ""} ${n < 13 ? "even" : ""}`);
});
afterAll(() => Promise.all([server?.close(), slack?.close()]));

test("names what clearly moved, what is new and what is blind, and leaves noise out", async () => {
  expect(await server.api.getDigest()).toMatchObject({
    worse: [{ id: "rising", now: { matched: 30 }, before: { matched: 0 } }],
    better: [{ id: "falling" }],
    new: [{ id: "fresh" }],
    blind: [{ id: "unseen" }],
    steady: 1,
  });
});

test("goes out once a week at the local hour, and again if the channel did not take it", async () => {
  async function sentBy(atMs: number) {
    nowMs = atMs;
    await sendDueDigests({ context: server.context, signal: new AbortController().signal });
    return slack.accepted.filter((message) => JSON.stringify(message).includes("digest")).length;
  }
  expect(await sentBy(MONDAY_MS)).toBe(0);
  slack.script.push({ status: 500 });
  expect(await sentBy(MONDAY_MS + 31 * MINUTE_MS)).toBe(0);
  expect(await sentBy(MONDAY_MS + HOUR_MS)).toBe(1);
  expect(JSON.stringify(slack.accepted)).toContain("Fresh");
  expect(await sentBy(MONDAY_MS + 6 * DAY_MS)).toBe(1);
  expect(await sentBy(MONDAY_MS + 7 * DAY_MS + HOUR_MS)).toBe(2);
  expect(slack.refused).toEqual([]);
});
