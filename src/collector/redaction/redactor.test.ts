import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RedactionSettings } from "../../schemas/config/privacy.js";
import { createRedactor } from "./redactor.js";

const redactorWith = (settings = {}, key = "the first key of this test") =>
  createRedactor({ ...RedactionSettings.parse(settings), key });
const redactor = redactorWith();
const otherKey = redactorWith({}, "another key, as in a CI job");

// Put together here, so that secret scanners do not take this file for a leak.
const key = (prefix: string, body = "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz") => prefix + body;

const PERSONAL: [string, RegExp][] = [
  ["mia.li3818@example.com", /^[a-z]{12}@redacted\.example$/],
  ["o'brien+tag@mail.example.co.uk", /^[a-z]{12}@redacted\.example$/],
  ["jürgen@müller.example", /^[a-z]{12}@redacted\.example$/],
  ["+1 415 555 0132", /^\+1 299 \d{3} \d{4}$/],
  ["+1-415-555-0132", /^\+1-299-\d{3}-\d{4}$/],
  ["+14155550132", /^\+1299\d{7}$/],
  ["+1 (415) 555-0132", /^\+1 \(299\) \d{3}-\d{4}$/],
  ["(555) 123-4567", /^\(299\) \d{3}-\d{4}$/],
  ["415.555.0132", /^299\.\d{3}\.\d{4}$/],
  ["1-800-555-0199", /^1-299-\d{3}-\d{4}$/],
  ["+44 20 7946 0958", /^\+99 9\d \d{4} \d{4}$/],
  ["+49 (0)30 901820", /^\+99 \(9\)\d\d \d{6}$/],
  ["020 7946 0958", /^000 \d{4} \d{4}$/],
  ["07700 900123", /^000\d\d \d{6}$/],
  ["06 39 98 12 34", /^00 0\d \d\d \d\d \d\d$/],
  ["4111111111111111", /^88\d{14}$/],
  ["4242 4242 4242 4242", /^88\d\d( \d{4}){3}$/],
  ["5555-5555-5555-4444", /^88\d\d(-\d{4}){3}$/],
  ["3782 822463 10005", /^88\d\d \d{6} \d{5}$/],
  ["DE89370400440532013000", /^XX\d\d[X\d]{18}$/],
  ["GB82 WEST 1234 5698 7654 32", /^XX\d\d( X\d{3}){4} X\d$/],
  ["nl91abna0417164300", /^XX\d\d[X\d]{14}$/],
  ["NO93 8601 1117 947", /^XX\d\d X\d{3} X\d{3} X\d\d$/],
  ["123-45-6789", /^000-\d\d-\d{4}$/],
  ["AB 12 34 56 C", /^AB 00 0\d \d\d C$/],
  ["529.982.247-25", /^000\.\d{3}\.\d{3}-\d\d$/],
  ["12345678Z", /^000\d{5}Z$/],
  ["11010519491231002X", /^000\d{14}X$/],
  ["203.0.113.7", /^2[45]\d(\.\d+){3}$/],
  ["2001:db8::ff00:42:8329", /^100:(:\d{4}){4}$/],
  ["2001:0db8:85a3:0000:0000:8a2e:0370:7334", /^100:(:\d{4}){4}$/],
  [key("sk-proj-"), /^sk-redacted_[a-z]{12}$/],
  [key("sk_live_"), /^sk_live_redacted_[a-z]{12}$/],
  [key("ghp_"), /^ghp_redacted_[a-z]{12}$/],
  [key("xoxb-"), /^xoxb-redacted_[a-z]{12}$/],
  [key("AKIA", "IOSFODNN7EXAMPLE"), /^AKIAredacted_[a-z]{12}$/],
  [key("Bearer "), /^Bearer redacted_[a-z]{12}$/],
  [key("Basic ", btoa("ann:open sesame")), /^Basic redacted_[a-z]{12}$/],
  [key("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0."), /^redacted_[a-z]{12}$/],
  [key("-----BEGIN RSA ", "PRIVATE KEY-----\nMIIBOgIBAAJB\n-----END RSA PRIVATE KEY-----"), /^redacted_[a-z]{12}$/],
];

const HARMLESS = [
  "order #4111111111111112",
  "10.100.200.100,50 €",
  "ORD-2024-000123",
  "ORD-415-555-0132",
  "order 403-1234567-1234567",
  "order 1234567890",
  "order 4111111111111112",
  "1Z999AA10123456784",
  "credit_card_4421486",
  "2024-05-15",
  "2024-05-15T10:30:00+02:00",
  "2024-05-15 10:30:00 +0530",
  "15.05.2024 01.02.2024",
  "01 02 2024 10 30",
  "1715769000000",
  "1715769000000000",
  "$1,234,567.89",
  "1.234.567,89 €",
  "12.345.678.901",
  "+1234567.89",
  "+12 500 000",
  "0.4111111111111111",
  "1.2.3",
  "1.2.3.4",
  "v10.2.14.3",
  "version 10.2.14.3",
  '{"app_version": "10.2.14.3"}',
  "Chrome/120.0.0.0",
  "numpy==1.26.10.2",
  "react@18.2.0",
  "logo@2x.png",
  "127.0.0.1:4318",
  "550e8400-e29b-41d4-a716-446655440000",
  "41111111-1111-1111-1111-111111111111",
  "std::vector 10:30:45 a[1::2]",
  "the bearer of bad news, Bearer token, Basic economy",
  "sk-learn-compatible-estimators",
  "sk-1002-blue-large-cotton-shirt",
  "sk-2041-RED-XL-500ml-Bottle",
  "the password is wrong; reset your password: then sign in",
  "phone 2024-05-15",
  "the security code is on the back; I changed my password 100 times",
  '{"input_tokens": 1234567, "hotel": "4155550132"}',
  '{"properties": {"password": {"type": "string", "description": "Their password"}}}',
];

describe("built-in patterns", () => {
  test.each(PERSONAL)("%s gets a pseudonym of its shape, the same one everywhere", (value, shape) => {
    const pseudonym = redactor.text(value);
    expect(pseudonym).toMatch(shape);
    expect(otherKey.text(value)).not.toBe(pseudonym);
    expect(otherKey.text(pseudonym)).toBe(pseudonym);
    const places = [
      (v: string) => `It is ${v}. Thanks`,
      (v: string) => `(${v}), '${v}'`,
      (v: string) => `连络${v}谢谢`,
      (v: string) => JSON.stringify({ note: `first\n${v}\tlast` }),
      (v: string) => JSON.stringify({ body: JSON.stringify([`first\n${v}`, v]) }),
    ];
    for (const place of places) expect(redactor.text(place(value))).toBe(place(pseudonym));
    expect(redactor.json({ [value]: [{ value }] })).toEqual({ [pseudonym]: [{ value: pseudonym }] });
  });

  test.each(HARMLESS)("%s is left alone", (value) => {
    expect(redactor.text(value)).toBe(value);
  });

  test("one value written in several ways keeps one pseudonym", () => {
    const email = redactor.text("ann@example.com");
    for (const written of ["Ann@Example.COM", "ann%40example.com", "ann\\u0040example.com"]) {
      expect(redactor.text(`/find?to=${written}&page=2`)).toBe(`/find?to=${email}&page=2`);
    }
    for (const escaped of ["mia\\_li@example.com", "mia\\\\_li@example.com"]) {
      expect(redactor.text(escaped)).toBe(redactor.text("mia_li@example.com"));
    }
    const lastDigits = (text: string) => redactor.text(text).replace(/\D/g, "").slice(-10);
    expect(new Set(["+1 415 555 0132", "(415) 555-0132", "phone: 4155550132"].map(lastDigits)).size).toBe(1);
  });

  test("a card is found beside other digits, and as a JSON number", () => {
    const card = redactor.text("4111 1111 1111 1111");
    expect(redactor.text("2024 4111 1111 1111 1111 12/27")).toBe(`2024 ${card} 12/27`);
    expect(redactor.text("4111 1111 1111 1111 737")).toBe(`${card} 000`);
    expect(redactor.json([4111111111111111, 1715769000000])).toEqual([Number(card.replaceAll(" ", "")), 1715769000000]);
  });

  test("a date after a phone number is no part of it", () => {
    expect(redactor.text("+1 415 555 0132 2024-05-15")).toBe(`${redactor.text("+1 415 555 0132")} 2024-05-15`);
  });

  test("a version field holds no address", () => {
    expect(redactor.field("service.version", "10.2.14.3")).toBe("10.2.14.3");
    expect(redactor.field("client.address", "10.2.14.3")).not.toBe("10.2.14.3");
  });
});

describe("named values", () => {
  test.each([
    ['{"password": "open \\"sesame\\" 1", "a": 1}', "sesame"],
    ["{'db_password': 'open sesame'}", "sesame"],
    ['{"newPassword":"sesame', "sesame"],
    ['connect(password="sesame")', "sesame"],
    ["my password is hunter2.", "hunter2"],
    ["GET /v1?api_key=abcdef&x=1", "abcdef"],
    ["X-API-Key: 0f9a8b7c", "0f9a8b7c"],
    ["postgres://app:s3cret@db/main", "s3cret"],
    ["card #4111111111111111", "4111"],
    ["from IP address 8.8.4.4", "8.8.4.4"],
    ["203.0.113.7,80,GET", "203.0.113.7"],
    ["My SSN is 123456789", "123456789"],
    ["passport number: X1234567", "1234567"],
    ["passport no. 123456789", "123456789"],
    ["Tel. 4155550132", "5550132"],
    ["exp 12/27 cvv 737", "737"],
    ["the security code is 7373.", "7373"],
    ["my phone number is 4155550132", "5550132"],
    ['{"phone": 4155550132}', "5550132"],
  ])("%s", (text, secret) => {
    const redacted = redactor.text(text);
    expect(redacted).not.toContain(secret);
    expect(otherKey.text(redacted)).toBe(redacted);
  });

  const own = redactorWith({ fields: ["date_of_birth", "address", "name"], patterns: ["MRN-\\d+", "code (\\w+)"] });
  const token = expect.stringMatching(/^redacted_[a-z]{12}$/);

  test("own fields are replaced in any spelling, and alike in JSON, in JSON text, and in text within that", () => {
    const value = { dateOfBirth: "1990-01-01", address: { lines: ["1 Elm St"], zip: 94110 }, "tool name": 1, n: 2 };
    const redacted = own.json(value);
    expect(redacted).toEqual({ dateOfBirth: token, address: { lines: [token], zip: token }, "tool name": 1, n: 2 });
    expect(JSON.parse(own.text(JSON.stringify(value, null, 2)))).toEqual(redacted);
    expect(JSON.parse(JSON.parse(own.text(JSON.stringify(JSON.stringify(value)))))).toEqual(redacted);
    expect(own.field("customer.date-of-birth", "1990-01-01")).toEqual(token);
    expect(own.text("Date of birth: 1 May 1990, thanks")).toMatch(/^Date of birth: redacted_\w+, thanks$/);
  });

  test("an own field is a whole name, and spares a tool's definition", () => {
    const value = { tool_name: "a", surname: "b", properties: { address: { description: "Where", type: "string" } } };
    expect(own.json(value)).toEqual(value);
    expect(own.text(JSON.stringify(value))).toBe(JSON.stringify(value));
  });

  test("an own pattern replaces its first group, or else all of its match", () => {
    expect(own.text("😀 MRN-123 has code blue.")).toMatch(/^😀 redacted_[a-z]{12} has code redacted_[a-z]{12}\.$/);
  });

  test("own settings hold with the built-in patterns off", () => {
    const only = redactorWith({ enabled: false, patterns: ["MRN-\\d+"] });
    expect(only.text("ann@example.com MRN-1")).toMatch(/^ann@example.com redacted_/);
  });

  test("user ids are hashed on request", () => {
    const hashing = redactorWith({ hashUserIds: true });
    expect(redactor.userId("u-17")).toBe("u-17");
    expect(redactor.userId("ann@example.com")).toBe(redactor.text("ann@example.com"));
    expect(hashing.userId("u-17")).toEqual(token);
    expect(hashing.userId(hashing.userId("u-17"))).toBe(hashing.userId("u-17"));
  });
});

describe("fuzz", () => {
  const options = { seed: 4318, numRuns: Number(process.env.SIGNALS_FUZZ_RUNS ?? 2000) };
  const settings = { fields: ["dob"], patterns: ["MRN-\\d+"] };
  const [first, second] = [redactorWith(settings), redactorWith(settings, "some other key for the fuzz")];
  const glue = [..." -.,:=@+()\"'\\/%{}[]\n", "\\n", '\\"', "%40", "\ud83d", "12", "0", "4111", "MRN-1"];
  const words = [
    "password",
    "phone",
    "ssn",
    "ip",
    "dob",
    '"dob":',
    '"password":',
    " is ",
    "Bearer ",
    "redacted_",
    "://",
  ];
  const pieces = fc.constantFrom(...PERSONAL.map(([value]) => value), ...HARMLESS);
  const text = fc
    .array(fc.oneof(pieces, fc.constantFrom(...glue), fc.constantFrom(...words), fc.string({ maxLength: 3 })))
    .map((parts) => parts.join(""));

  test("redacting twice changes nothing, under any key", () => {
    const check = (value: string) => void expect(second.text(first.text(value))).toBe(first.text(value));
    fc.assert(fc.property(text, check), options);
  });

  test("JSON text stays JSON", () => {
    const name = fc.constantFrom("dob", "password", "phone", "note");
    const value = fc.dictionary(name, fc.oneof(text, fc.integer(), fc.jsonValue({ maxDepth: 2 })));
    const check = (json: unknown) => void JSON.parse(first.text(JSON.stringify(json)));
    fc.assert(fc.property(value, check), options);
  });

  test("JSON values settle in one pass", () => {
    const value = fc.dictionary(fc.constantFrom("dob", "password", "phone", "ssn"), fc.oneof(text, fc.maxSafeNat()));
    fc.assert(
      fc.property(value, (json) => void expect(second.json(first.json(json))).toEqual(first.json(json))),
      options,
    );
  });

  // Each would run for hours, and so past the time limit, if a rule took quadratic time.
  const units = ["a", "1", "1 ", "1.", "a@", "a.", "\\", '"', "sk-", "eyJ-", "+1", "2001:", "://a:", "Bearer ", "dob:"];
  test.each([...units, "password:", 'password":[', '"dob":{', "-----BEGIN PRIVATE KEY-----", "Basic a"])(
    "half a megabyte of %j ends",
    (unit) => {
      expect(first.text(`${unit.repeat(2 ** 19 / unit.length)} ann@example.com`)).not.toContain("ann@example");
    },
  );
});
