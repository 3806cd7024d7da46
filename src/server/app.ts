import { Hono, type HonoRequest } from "hono";
import { HTTPException } from "hono/http-exception";
import { getPath } from "hono/utils/url";
import {
  AccessError,
  ConflictError,
  InputError,
  messageOf,
  NotFoundError,
  RenamedError,
  UnavailableError,
} from "../schemas/errors.js";
import type { EdgeContext } from "./context.js";
import type { App, Feature } from "./feature.js";
import { prefixOf, withoutPrefix } from "./path-prefix.js";
import { mountRoutes } from "./rest.js";

/** Old links and scripts follow a rename. One that would delete or rename must name the signal as it is called now. */
function redirectOf({ method, url }: HonoRequest, { formerId, newId }: RenamedError): string | undefined {
  const { pathname, search } = new URL(url);
  const [, id, rest = ""] = /^\/api\/signals\/([^/]+)(.*)/.exec(pathname) ?? [];
  if (id !== formerId || method === "DELETE" || rest === "/rename") return undefined;
  // Relative, since a proxy may serve the API below a path of its own.
  return `${"../".repeat(rest.split("/").length - 1)}${newId}${rest}${search}`;
}

/** `isClosed` says that the backend is gone, which fails any request that outlasted the shutdown's wait. */
export function createApp(
  { access, config, log, roles, check }: EdgeContext,
  features: Feature[],
  isClosed: () => boolean,
): App {
  const prefix = prefixOf(config);
  const app: App = new Hono({ getPath: (request) => withoutPrefix(getPath(request), prefix) });
  // Probes come before the guard, since they name the pod's address as their host.
  app.get("/healthz", (request) => request.json({ ok: true }));
  app.get("/readyz", async (request) => {
    try {
      await check();
      return request.json({ ok: true });
    } catch (error) {
      log.warn({ cause: messageOf(error) }, "not ready");
      // Anyone may ask, so the reply names no host.
      const isOwn = error instanceof UnavailableError && !config.kafka;
      return request.json({ ok: false, problem: isOwn ? error.message : "The server's log has the cause." }, 503);
    }
  });
  app.use(access.guard);
  if (roles.has("api")) mountRoutes(app, Object.assign({}, ...features.map((feature) => feature.handlers)), access);
  for (const feature of features) feature.mount?.(app);

  app.notFound((request) => {
    const help = roles.has("api") ? "See /api/openapi.json." : "This process does not have the api role.";
    return request.json({ error: `There is no route ${request.req.method} ${request.req.path}. ${help}` }, 404);
  });
  app.onError((error, request) => {
    const reply = { error: access.conceal(error.message) };
    if (error instanceof AccessError) return request.json(reply, error.status, { "www-authenticate": "Bearer" });
    const location = error instanceof RenamedError && redirectOf(request.req, error);
    if (location) return request.json(reply, 308, { location });
    if (error instanceof HTTPException) return request.json(reply, error.status);
    if (error instanceof ConflictError) return request.json(reply, 409);
    if (error instanceof InputError) return request.json(reply, error instanceof NotFoundError ? 404 : 400);
    if (error instanceof UnavailableError) return request.json(reply, 503, { "retry-after": "1" });
    if (request.req.raw.signal.aborted) return request.json({ error: "The client has left." }, 400);
    if (isClosed()) return request.json({ error: "The server has stopped. Send the request again." }, 503);
    log.error({ route: request.req.routePath, stack: error.stack?.slice(0, 2000) }, "a request failed");
    return request.json({ error: "The server failed to answer. Its log has the cause." }, 500);
  });
  return app;
}
