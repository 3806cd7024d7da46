/** Serves the web interface. Its files are public: every figure on a screen comes from the API, with a token. */
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { serveStatic } from "@hono/node-server/serve-static";
import type { MiddlewareHandler, Context as RequestContext } from "hono";
import { except } from "hono/combine";
import { secureHeaders } from "hono/secure-headers";
import type { Context } from "../context.js";
import type { App, Feature } from "../feature.js";
import { prefixOf } from "../path-prefix.js";

/** The same folder from `src/server/features` and from `dist/server/features`. */
const ROOT = fileURLToPath(new URL("../../../dist/web", import.meta.url));

/** The paths of the routes in `web/screens/routes.ts`. */
const SCREENS = ["/", "/signals/*", "/sessions/*", "/releases/*", "/calibrate/*", "/discover/*", "/status/*", "/new"];

const SELF = ["'self'"];
const NONE = ["'none'"];

/** Screens show what an agent's users typed. No inline code, no other origin, and no string may become markup. */
const strict = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    fontSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: NONE,
  },
  xFrameOptions: "DENY",
  // That promise covers a whole host, so it is for whoever terminates TLS to make.
  strictTransportSecurity: false,
});

function cached(control: string): MiddlewareHandler {
  return async (request, next) => {
    await next();
    if (request.res.ok) request.header("cache-control", control);
  };
}

/** The build names its files as "./assets/...", which would depend on the screen's own address. */
async function indexUnder(prefix: string): Promise<string> {
  return (await readFile(join(ROOT, "index.html"), "utf8")).replaceAll('="./', () => `="${prefix}/`);
}

/** A person who mistypes an address gets the app, which says so and leads on. A program gets the API's JSON. */
function isForProgram({ req }: RequestContext): boolean {
  return req.path.startsWith("/api/") || !req.header("accept")?.includes("text/html");
}

function mount(app: App, prefix: string): void {
  if (!existsSync(ROOT)) {
    app.on("GET", SCREENS, (request) => request.text("The web interface is not built. Run npm run build.", 503));
    return;
  }
  // An asset's name holds a hash of its content.
  app.get("/assets/*", strict, cached("public, max-age=31536000, immutable"), serveStatic({ root: ROOT }));
  app.get("/favicon.svg", strict, cached("max-age=86400"), serveStatic({ root: ROOT }));
  app.on("GET", SCREENS, strict, cached("no-cache"), async (request) => request.html(await indexUnder(prefix)));
  const unknown: MiddlewareHandler = async (request) => request.html(await indexUnder(prefix), 404);
  app.get("*", except(isForProgram, strict, unknown));
}

export function web({ config, roles }: Context): Feature {
  return roles.has("api") ? { mount: (app) => mount(app, prefixOf(config)) } : {};
}
