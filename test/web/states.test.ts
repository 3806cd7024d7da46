import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createClient } from "../../src/client/client.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR, turns } from "../support/traffic.js";
import { accessibilityFaults, button, CHROMIUM, startBrowser, type TestBrowser } from "./browser.js";

const READER = "a-reader-token-of-some-length-0123456789";
const ADMIN = "an-admin-token-of-some-length-0123456789";
const tokens = {
  reader: { token: READER, scopes: ["read"] },
  admin: { token: ADMIN, scopes: ["ingest", "read", "write"] },
};

let server: TestServer;

beforeAll(async () => {
  server = await startTestServer({ config: { tokens } });
});
afterAll(() => server?.close());

test("serves the app at each screen's address without a token, and nothing else", async () => {
  const get = (path: string) => fetch(server.url + path);
  for (const path of ["/", "/signals/x", "/signals/x/calibrate", "/sessions/a%2Fb.c", "/discover", "/status/"]) {
    const { status, headers } = await get(path);
    expect([path, status, headers.get("cache-control")]).toEqual([path, 200, "no-cache"]);
    expect(headers.get("content-security-policy")).toContain("frame-ancestors 'none'");
  }
  const [script] = /\/assets\/[^"]+\.js/.exec(await (await get("/")).text())!;
  expect((await get(script)).headers.get("cache-control")).toContain("immutable");
  for (const path of ["/assets/gone.js", "/assets/..%2F..%2Fcli%2Fmain.js", "/v1/trace"]) {
    const { status, headers } = await get(path);
    expect([path, status, headers.get("cache-control")]).toEqual([path, 404, null]);
  }
});

describe.skipIf(!CHROMIUM)("on a new server with tokens", () => {
  let browser: TestBrowser;

  beforeAll(async () => {
    browser = await startBrowser(server.url);
  });
  afterAll(() => browser?.close());

  async function signIn(address: string, token: string) {
    const page = await browser.open(address);
    await page.getByLabel("Token", { exact: true }).fill(token);
    await page.keyboard.press("Enter");
    return page;
  }

  test("asks for a token, shows how to send the first span, and notices when it comes", async () => {
    const page = await signIn("/status", "not-the-token");
    await page.getByText("The server did not accept that token.").waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.getByLabel("Token", { exact: true }).fill(READER);
    await page.keyboard.press("Enter");
    await page.getByText(`OTEL_EXPORTER_OTLP_ENDPOINT=${server.url}`).waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(await page.evaluate("JSON.stringify(localStorage) + document.body.innerText")).not.toContain(READER);

    const api = createClient({ url: server.url, token: ADMIN });
    await api.applySignal(signalOf({ id: "tool-error", detector: TOOL_ERROR }));
    const headers = { authorization: `Bearer ${ADMIN}`, "content-type": "application/json" };
    const body = turns({ session: "first", atMs: Date.now() - 1000, tools: ["broken"] });
    await fetch(`${server.url}/v1/traces`, { method: "POST", headers, body });
    await api.flush();
    await page.getByRole("link", { name: "tool-error" }).waitFor();
    expect(page.requested.join()).not.toContain(READER);
  });

  test("offers a reader no action, and signs every tab out at once", async () => {
    const page = await signIn("/signals/tool-error", READER);
    await page.getByText("Read only").waitFor();
    await page.getByRole("region", { name: "History" }).waitFor();
    expect(
      await page
        .locator("main")
        .getByText(/^(Resolve|Promote|Edit|Delete|Backfill|Calibrate)$/)
        .count(),
    ).toBe(0);

    const other = await page.context().newPage();
    await other.goto("/");
    await other.getByLabel("Token", { exact: true }).fill(READER);
    await other.keyboard.press("Enter");
    await other.getByRole("table").waitFor();
    await button(page, "Name and token").click();
    await page.getByLabel("Token", { exact: true }).fill("");
    await page.keyboard.press("Enter");
    await other.getByText("This server needs a token").waitFor();
  });

  test("has a state for loading, for a bad address and for a lost server", async () => {
    const page = await signIn("/signals/no-such-signal", READER);
    expect(await page.getByRole("alert").innerText()).toMatch(/Not found.*no-such-signal/s);

    expect((await page.goto("/signal/tool-error"))!.status()).toBe(404);
    await page.getByText("Nothing is at this address").waitFor();

    await page.goto("/?since=yesterday");
    await page.getByRole("link", { name: "Reset the filters" }).click();
    await page.getByRole("table").waitFor();

    const held = new Promise<() => Promise<void>>((resolve) =>
      page.route("**/api/status*", (route) => resolve(() => route.abort())),
    );
    await page.getByRole("link", { name: "Status" }).click();
    await page.getByRole("status", { name: "Loading" }).waitFor();
    await (await held)();
    await page.getByText("The server does not answer.").waitFor();
    await page.unrouteAll();
    await button(page, "Try again").click();
    await page.getByRole("region", { name: "Traffic" }).waitFor();
  });
});
