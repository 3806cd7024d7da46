/** What several people do to one signal at the same time. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Client, createClient } from "../src/client/client.js";
import { HOUR_MS, MINUTE_MS } from "../src/schemas/time.js";
import { runCli } from "./support/cli.js";
import { startPagerDuty } from "./support/mock-channels.js";
import { signalOf, startTestServer, type TestServer } from "./support/server.js";
import { TOOL_ERROR, type Turn, turns } from "./support/traffic.js";

let nowMs = Date.now();
let pagerduty: Awaited<ReturnType<typeof startPagerDuty>>;
let server: TestServer;
let ann: Client;
let bob: Client;
let cy: Client;

async function send(...list: Omit<Turn, "atMs">[]) {
  nowMs += MINUTE_MS;
  await server.send(turns(...list.map((one) => ({ ...one, atMs: nowMs - 1000, question: `Order ${one.session}?` }))));
  await server.api.flush();
}

beforeAll(async () => {
  pagerduty = await startPagerDuty();
  const oncall = { pagerduty: { url: pagerduty.url, routingKey: pagerduty.routingKey } };
  server = await startTestServer({
    now: () => nowMs,
    config: { channels: { oncall }, owners: { shop: ["oncall"] } },
    signals: ["notes", "draws", "cases", "actions"].map((id) => signalOf({ id, detector: TOOL_ERROR })),
  });
  [ann, bob, cy] = ["Ann", "Bob", "Cy"].map((actor) => createClient({ url: server.url, actor }));
  await send(...Array.from({ length: 40 }, (_, n) => ({ session: `s${n}`, tools: [n % 4 ? null : `broke ${n}`] })));
});
afterAll(async () => {
  await server.close();
  await pagerduty.close();
});

describe("answers", () => {
  const place = { id: "notes", session: "s0" };

  test("a note stays until its writer replaces or clears it", async () => {
    await ann.labelSession({ ...place, match: true, note: "It gave up." });
    expect(await ann.labelSession({ ...place, match: false })).toMatchObject({ match: false, note: "It gave up." });
    expect((await ann.labelSession({ ...place, match: true, note: "" })).note).toBe("");
  });

  test("each person's is kept: the majority decides, and the newest breaks a tie", async () => {
    expect(await bob.labelSession({ ...place, match: false, note: "It retried." })).toMatchObject({
      match: false,
      cell: "falsePositive",
      answers: [
        { actor: "Bob", match: false, note: "It retried." },
        { actor: "Ann", match: true },
      ],
    });
    await cy.labelSession({ ...place, match: true });
    expect(await bob.labelSession({ ...place, match: false })).toMatchObject({ match: true, cell: "truePositive" });
    expect(await ann.getAlignment({ id: "notes" })).toMatchObject({ labels: 1, contested: 1 });
    const { stdout } = await runCli(["labels", "notes", "--contested", "--url", server.url]);
    expect(stdout).toMatch(/s0 +match +no match \(overruled\) +Bob .* It retried\.\n +match +Cy/);
  });

  test("a person takes back only their own", async () => {
    await ann.withdrawLabel(place);
    expect((await cy.withdrawLabel(place)).label).toMatchObject({ match: false, answers: [{ actor: "Bob" }] });
    expect((await bob.withdrawLabel(place)).label).toBeNull();
    expect((await ann.listLabels({ id: "notes" })).labels).toEqual([]);
  });
});

test("people who draw at once get different sessions, until a draw is abandoned or nothing else is left", async () => {
  const draw = async (who: Client, limit = 12) =>
    (await who.drawReviews({ id: "draws", limit })).reviews.map(({ sessionId }) => sessionId);
  const [anns, bobs] = await Promise.all([draw(ann), draw(bob)]);
  expect(new Set([...anns, ...bobs]).size).toBe(24);
  expect([await draw(ann), await draw(bob)]).toEqual([anns, bobs]);
  expect(await draw(cy, 100)).toHaveLength(16);
  expect(await draw(server.api)).toHaveLength(12);

  nowMs += 0.75 * HOUR_MS;
  await bob.labelSession({ id: "draws", session: bobs[0], match: true });
  nowMs += 0.75 * HOUR_MS;
  const later = await draw(cy, 100);
  expect([later.length, later.filter((session) => bobs.includes(session))]).toEqual([28, []]);
});

describe("a case", () => {
  const id = "cases";
  const pull = async () => {
    const file = join(server.dataDir, "cases.jsonl");
    const { stdout } = await runCli(["promote", id, "--pull", "--out", file, "--url", server.url]);
    return { stdout, lines: readFileSync(file, "utf8").trim().split("\n") };
  };

  test("leaves the dataset and its file while its session is labelled the other way", async () => {
    const { cases, sessionKeys } = await ann.promoteCases({ id, session: ["s0", "s4"] });
    expect((await ann.getSession({ id: sessionKeys[cases[0].id] })).id).toBe("s0");
    expect((await pull()).lines).toHaveLength(2);

    expect((await bob.labelSession({ id, session: "s0", match: false })).effects).toEqual([
      expect.stringContaining("withdrawn"),
    ]);
    expect(await ann.listCases({ id })).toMatchObject({
      cases: [cases[1]],
      withdrawn: [{ id: cases[0].id, reason: "Bob labelled its session as no match" }],
    });
    expect(await pull()).toEqual({ stdout: expect.stringContaining("Removed"), lines: [JSON.stringify(cases[1])] });

    await bob.withdrawLabel({ id, session: "s0" });
    expect((await ann.listCases({ id })).cases).toEqual(cases);
  });

  test("that is not added has a reason", async () => {
    const reason = async (choice: object) => (await ann.promoteCases({ id, ...choice })).reason;
    expect(await reason({ session: "s4" })).toBe("The session is in the dataset already.");
    expect(await reason({ since: "1s" })).toContain("no match to choose");
    expect(await reason({ examples: true })).toBe("The signal has no examples.");
    await ann.labelSession({ id, session: "s1", match: true });
    expect((await ann.promoteCases({ id, session: "s1" })).skipped[0].reason).toContain("the detector misses it");
  });
});

describe("actions", () => {
  const id = "actions";
  const fix = "https://example.com/pull/1";

  test("a resolve erases nothing of an earlier one, and is refused if that came unseen", async () => {
    const historySeen = (await bob.getSignal({ id })).history.length;
    await ann.resolveSignal({ id, release: "2.0", fix, historySeen });
    await expect(bob.resolveSignal({ id, release: "3.0", historySeen })).rejects.toMatchObject({
      status: 409,
      message: expect.stringMatching(/Ann changed this.*release 2\.0/),
    });
    await bob.assignSignal({ id, owner: "web", historySeen });
    expect(await bob.resolveSignal({ id })).toMatchObject({ resolution: { release: "2.0" }, links: [{ url: fix }] });
  });

  test("the link to a fix goes with the resolution, and a note outlives an action that changes nothing", async () => {
    expect((await ann.reopenSignal({ id })).links).toEqual([]);
    const { history } = await ann.assignSignal({ id, owner: "web", note: "Still yours." });
    expect(history.at(-1)).toMatchObject({ actor: "Ann", action: "noted", note: "Still yours." });
  });
});

describe("a label on a resolved signal", () => {
  const id = "fixed";
  const state = async () => {
    await server.api.flush();
    return [(await ann.getSignal({ id })).state, pagerduty.alerts.filter(({ open }) => open).length];
  };
  const label = (session: string, match: boolean) => ann.labelSession({ id, session, match });

  beforeAll(async () => {
    await ann.applySignal(signalOf({ id, owner: "shop", detector: TOOL_ERROR }));
    await ann.resolveSignal({ id, release: "2.0" });
    await send({ session: "a", release: "2.0" }, { session: "b", release: "2.0" });
  });

  test("can ask first, and then saves nothing", async () => {
    const asking = { id, match: true, mayRegress: false };
    await expect(ann.labelSession({ ...asking, session: "a" })).rejects.toThrow("regresses the signal and pages shop");
    expect((await ann.listLabels({ id })).labels).toEqual([]);
    await ann.labelSession({ ...asking, session: "s1" });
    expect(await state()).toEqual(["resolved", 0]);
  });

  test("regresses it until the last such label is corrected, which closes the page and keeps the fix", async () => {
    const { resolution } = await ann.getSignal({ id });
    await label("a", true);
    await label("b", true);
    expect(await state()).toEqual(["regressed", 1]);
    expect((await label("a", false)).effects[0]).toContain("stays regressed");
    expect((await ann.withdrawLabel({ id, session: "b" })).effects[0]).toContain("resolved again");
    expect(await state()).toEqual(["resolved", 0]);
    expect((await ann.getSignal({ id })).resolution).toEqual(resolution);
  });

  test("is not undone once the detector has seen the failure too", async () => {
    await label("a", true);
    await send({ session: "c", release: "2.0", tools: ["broke"] });
    await label("a", false);
    expect(await state()).toEqual(["regressed", 1]);
  });
});
