import { describe, expect, test } from "vitest";
import type { Batch } from "../../src/schemas/records.js";
import { sessionsOf } from "../../src/sessions/batches.js";
import { airlineCounts, loadAirline, TEST_DATA } from "../support/airline.js";
import { testCollector } from "../support/collect.js";
import { startTestServer } from "../support/server.js";
import { otlp, type Turn, turn, turns } from "../support/traffic.js";
import { everythingStored } from "./on-disk.js";

const textOf = (batch: Batch) => JSON.stringify({ ...batch, messages: [...batch.messages] });
const atMs = Date.UTC(2026, 0);

test.skipIf(!TEST_DATA)("the airline counts are unchanged, and none of its addresses can be read back", async () => {
  const airline = await loadAirline();
  const server = await startTestServer({ signals: airline.signals });
  try {
    const addresses = new Set<string>();
    for (const body of airline.requests(airline.spans())) {
      for (const [domain, name] of body.toString().matchAll(/@(?<=([\w.]+)@)example\.com/g))
        addresses.add(name + domain);
      await server.send(body);
    }
    await server.api.flush();
    await server.api.promoteCases({ id: "payment-does-not-add-up" });
    const { signals } = airline.expected;
    expect(await airlineCounts(server.api, Object.keys(signals))).toEqual(signals);
    const stored = await everythingStored(server);
    expect(addresses.size).toBeGreaterThan(20);
    expect([...addresses].filter((address) => stored.includes(address))).toEqual([]);
    expect(stored.split("@redacted.example").length).toBeGreaterThan(addresses.size);
  } finally {
    await server.close();
  }
});

test("a value is replaced wherever a span can hold it, by one pseudonym", () => {
  const email = "ann@example.com";
  const attributes = { "app.contact": JSON.stringify({ to: email }), [email]: "key" };
  const spans = turn({ session: email, user: email, question: email, answer: email, tools: [email], attributes, atMs });
  const named = spans.map((span) => ({ ...span, name: email, resource: { owner: email } }));
  const text = textOf(testCollector()(otlp(named)));
  expect(text).not.toContain("example.com");
  expect(new Set(text.match(/\w+@redacted\.example/g)).size).toBe(1);
});

test("a hashed user id is hashed in the attributes too", () => {
  const batch = testCollector({ redaction: { hashUserIds: true } })(turns({ session: "s", user: "user-17", atMs }));
  expect(textOf(batch)).not.toContain("user-17");
  expect(sessionsOf([batch])[0]?.userId).toMatch(/^redacted_/);
});

describe("content policy", () => {
  const said = (session: string, fields: Partial<Turn> = {}): Turn => ({
    session,
    atMs,
    release: "v1",
    question: "SAID",
    answer: "SAID",
    tools: ["SAID"],
    ...fields,
    attributes: { plan: "gold", note: "SAID", ...fields.attributes },
  });

  test("drop keeps the calls, their failures and the cohorts, and no text", () => {
    const collect = testCollector({ redaction: { content: "drop" }, attributes: { cohorts: ["plan"] } });
    const batch = collect(turns(said("s")));
    expect(textOf(batch)).not.toContain("SAID");
    expect(sessionsOf([batch])).toMatchObject([
      {
        release: "v1",
        inputTokens: 1000,
        messages: [],
        toolCalls: [{ name: "lookup", failed: true }],
        attributes: { plan: "gold", "service.name": "shop" },
      },
    ]);
  });

  test("consent covers its trace and the session's later ones, until it is withdrawn", () => {
    const collect = testCollector({ redaction: { consentAttribute: "app.consent" } });
    const isKept = (session: string, trace: string, consent?: string | number) =>
      textOf(collect(turns(said(session, { trace, attributes: { "app.consent": consent } })))).includes("SAID");
    expect([isKept("a", "1"), isKept("a", "2", "True"), isKept("a", "3"), isKept("b", "1")]).toEqual([
      false,
      true,
      true,
      false,
    ]);
    expect([isKept("a", "4", "false"), isKept("a", "5"), isKept("b", "2", 1)]).toEqual([false, false, true]);
  });

  test("consent in one session lets nothing of another through in the same request", () => {
    const collect = testCollector({ redaction: { consentAttribute: "app.consent" } });
    const batch = collect(
      turns(said("yes", { attributes: { "app.consent": "true" } }), said("no", { question: "PRIVATE" })),
    );
    expect(textOf(batch)).not.toContain("PRIVATE");
    expect(Object.fromEntries(sessionsOf([batch]).map(({ id, output }) => [id, output]))).toEqual({
      yes: "SAID",
      no: "",
    });
  });
});
