import { readFileSync } from "node:fs";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../src/client/client.js";
import { Config } from "../../src/schemas/config/index.js";
import { createAccess } from "../../src/server/access.js";
import { freePort, isInstalled } from "../cluster/servers/daemon.js";
import { signalOf, startTestServer, type TestServer } from "../support/server.js";
import { TOOL_ERROR, turns } from "../support/traffic.js";
import { button, CHROMIUM, settled } from "../web/browser.js";
import { startIdentityProvider } from "./identity-provider.js";
import { startNginx, startOauth2Proxy } from "./programs.js";

const SECRET = "the-proxy-knows-this-secret";
const TOKEN = "a-token-for-agents-and-ci";
const sso = { secret: SECRET, scopes: ["read"], groups: { "agent team": ["write"] } };
const ANN = { email: "änn@example.com", groups: ["staff", "agent team"] };
const BOB = { email: "bob@example.com", groups: [] };

let server: TestServer;
let port: number;
let origin: string;

beforeAll(async () => {
  port = await freePort();
  origin = `http://127.0.0.1:${port}`;
  const tokens = { ci: { token: TOKEN, scopes: ["ingest", "read", "write"] } };
  server = await startTestServer({
    config: { publicUrl: `${origin}/signals/`, sso, tokens },
    signals: [signalOf({ id: "status", detector: TOOL_ERROR })],
  });
});
afterAll(() => server.close());

describe("a proxy's headers", () => {
  const person = { "x-forwarded-email": "ann@example.com", "x-forwarded-groups": "staff, agent team" };
  const proof = { "x-signals-proxy-secret": SECRET };
  async function ask(headers: Record<string, string>, path = "/api/access", method = "GET") {
    const response = await fetch(server.url + path, { method, headers });
    return { status: response.status, ...(await response.json()) };
  }

  test("count only beside the secret, and then in place of a claimed name", async () => {
    expect(await ask(person)).toMatchObject({ status: 401, error: expect.stringContaining("Sign in") });
    expect((await ask({ ...person, "x-signals-proxy-secret": `${SECRET}x` })).status).toBe(401);
    expect((await ask(proof)).status).toBe(401);
    const ann = { status: 200, actor: "ann@example.com", mayWrite: true, signedIn: true };
    expect(await ask({ ...person, ...proof, "x-signals-actor": "someone" })).toEqual(ann);
    expect(await ask({ ...person, ...proof, authorization: "Bearer the.providers.token" })).toEqual(ann);
  });

  test("give a person the scopes of their groups, and never that to send spans", async () => {
    const outsider = { ...person, ...proof, "x-forwarded-groups": "agent,constructor" };
    expect(await ask(outsider)).toMatchObject({ status: 200, mayWrite: false });
    expect((await ask(outsider, "/api/signals/status/ignore", "POST")).status).toBe(403);
    expect((await fetch(`${server.url}/v1/traces`, { method: "POST", headers: outsider })).status).toBe(401);
  });

  test("leave a token as it was, and lend it no name without the secret", async () => {
    const authorization = `Bearer ${TOKEN}`;
    expect(await ask({ ...person, authorization })).toMatchObject({ actor: "token ci", signedIn: false });
    expect((await ask({ ...person, ...proof, authorization })).actor).toBe("ann@example.com (token ci)");
  });

  test("are no use to another site's page", async () => {
    const headers = { ...person, ...proof, origin: "https://other.example" };
    expect((await ask(headers, "/api/signals/status/ignore", "POST")).status).toBe(403);
    expect((await ask({ ...headers, origin })).status).toBe(200);
  });

  test("need settings that are safe", () => {
    const start = (settings: object) => createAccess({ host: "0.0.0.0", config: Config.parse({ sso, ...settings }) });
    expect(() => start({})).toThrow("needs publicUrl");
    const tokens = { same: { token: SECRET, scopes: ["read"] } };
    expect(() => start({ publicUrl: origin, tokens })).toThrow("also a token");
    expect(() => start({ publicUrl: origin }).authorize("ingest", undefined)).toThrow("needs a bearer token");
  });
});

describe.skipIf(!CHROMIUM || !isInstalled("nginx") || !isInstalled("oauth2-proxy"))("through real proxies", () => {
  let provider: Awaited<ReturnType<typeof startIdentityProvider>>;
  let browser: Awaited<ReturnType<typeof chromium.launch>>;
  beforeAll(async () => {
    provider = await startIdentityProvider();
    browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-background-networking"] });
  });
  afterAll(() => browser.close().then(provider.close));

  async function open(address: string, person = ANN, token = "") {
    provider.person = person;
    const page = await browser.newPage();
    const faults: string[] = [];
    page.on("response", (response) => response.status() >= 400 && faults.push(response.url()));
    page.on("pageerror", (error) => faults.push(error.message));
    await page.addInitScript(`sessionStorage.setItem("signals.token", "${token}")`);
    await page.goto(address);
    await settled(page);
    onTestFinished(() => page.close());
    return Object.assign(page, { faults });
  }

  /** A request from the page, with its cookie, that also claims to be Ann. */
  const assign = (page: Awaited<ReturnType<typeof open>>, owner: string) =>
    page.evaluate(
      (body) =>
        fetch("/signals/api/signals/status/assign", {
          method: "POST",
          headers: { "x-forwarded-email": "ann@example.com", "x-forwarded-groups": "agent team" },
          body,
        }).then(({ status }) => status),
      JSON.stringify({ owner }),
    );

  async function expectRealNames(owner: string) {
    const page = await open(`${origin}/signals/signals/status?since=7d&by=model`);
    expect(page.url()).toBe(`${origin}/signals/signals/status?since=7d&by=model`);
    await button(page, "Name and token").click();
    await page.getByText(`You are ${ANN.email}, and may make changes.`).waitFor();
    expect(page.faults).toEqual([]);
    expect(await assign(page, owner)).toBe(200);
    expect(await assign(await open(`${origin}/signals/`, BOB), "bob")).toBe(403);
    const { history } = await createClient({ url: server.url, token: TOKEN }).getSignal({ id: "status" });
    expect(history.at(-1)).toMatchObject({ actor: ANN.email, note: `Assigned to ${owner}.` });
  }

  test("the interface works under a path that nginx takes off, and at the server's own port", async () => {
    onTestFinished(
      await startNginx(port, `server { listen 127.0.0.1:${port}; location /signals/ { proxy_pass ${server.url}/; } }`),
    );
    const page = await open(`${origin}/signals/`, ANN, TOKEN);
    await page.getByRole("link", { name: "Status", exact: true }).click();
    await page.reload();
    await page.getByRole("heading", { name: "Status", exact: true }).waitFor();
    expect(page.url()).toBe(`${origin}/signals/status`);
    await page.goto(`${origin}/signals/signals/status`);
    await page.getByRole("heading", { name: "status", exact: true }).waitFor();
    const links = await page.locator("a[href^='/']").evaluateAll((all) => all.map((a) => a.getAttribute("href")));
    expect(links.filter((href) => !href?.startsWith("/signals/"))).toEqual([]);
    await page.goto(`${server.url}/discover`);
    await page.getByRole("heading", { name: "Discover" }).waitFor();
    expect(page.faults).toEqual([]);
  });

  test("deploy/nginx.conf gives real names, and lets tokens through", async () => {
    const signIn = await freePort();
    const flags = ["--reverse-proxy", "--set-xauthrequest", `--redirect-url=${origin}/oauth2/callback`];
    onTestFinished(await startOauth2Proxy(signIn, provider.url, flags));
    const config = readFileSync("deploy/nginx.conf", "utf8")
      .replace("127.0.0.1:4318", new URL(server.url).host)
      .replace("127.0.0.1:4180", `127.0.0.1:${signIn}`)
      .replace("listen 8080", `listen 127.0.0.1:${port}`)
      .replaceAll("PROXY_SECRET", SECRET);
    onTestFinished(await startNginx(port, config));
    await expectRealNames("through-nginx");

    const url = `${origin}/signals`;
    const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
    const body = turns({ session: "s", atMs: Date.now() - 1000, tools: ["timeout"] });
    expect((await fetch(`${url}/v1/traces`, { method: "POST", headers, body })).status).toBe(200);
    const api = createClient({ url, token: TOKEN });
    await api.flush();
    expect((await api.getSignal({ id: "status" })).sessions.matched).toBe(1);
    await expect(createClient({ url }).listSignals()).rejects.toMatchObject({ status: 401 });
    await expect(createClient({ url, token: "wrong" }).listSignals()).rejects.toMatchObject({ status: 401 });
  });

  test("oauth2-proxy alone gives real names", async () => {
    const flags = [`--upstream=${server.url}`, `--basic-auth-password=${SECRET}`];
    onTestFinished(await startOauth2Proxy(port, provider.url, [...flags, `--redirect-url=${origin}/oauth2/callback`]));
    await expectRealNames("through-oauth2-proxy");
  });
});
