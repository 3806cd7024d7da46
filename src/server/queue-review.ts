/** `signals queue review`: the queue's page on loopback. It keeps nothing itself, so commands can run beside it. */
import { statSync } from "node:fs";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { checked, parseJson } from "../regression/files.js";
import * as desk from "../regression/queue/desk.js";
import { dayOf } from "../regression/queue/gate.js";
import { renderPage, reviewStateOf } from "../regression/queue/page.js";
import type { ReviewAction, ReviewReply, ReviewState } from "../regression/queue/page-data.js";
import { gateOptions, type QueueFiles, readQueue } from "../regression/queue/stored.js";
import { InputError } from "../schemas/errors.js";
import { DISPOSITIONS } from "../schemas/queue.js";
import { type Listener, listen } from "./listen.js";
import { refusalOfSite } from "./sites.js";

const MAX_BODY_BYTES = 4_000_000;

const reason = z.string().trim().min(1, "A reason is required.");
const cases = z.array(z.string()).min(1);
const Action: z.ZodType<ReviewAction> = z.discriminatedUnion("action", [
  z.object({
    action: z.literal("dispose"),
    signature: z.string(),
    disposition: z.enum(DISPOSITIONS),
    reason,
    until: z.iso.date().optional(),
    cases: cases.optional(),
  }),
  z.object({ action: z.literal("quarantine"), cases, reason }),
  z.object({ action: z.literal("release"), cases }),
]);
const Request = z.intersection(Action, z.object({ builtAt: z.string() }));

export interface ReviewOptions {
  files: QueueFiles;
  reviewer: string;
  port: number;
}

/** The page asks every few seconds, and a large queue takes long to read, so this reads only after a change. */
function watchState(files: QueueFiles): () => { version: string; state: ReviewState } {
  let last: { version: string; state: ReviewState } | undefined;
  return () => {
    const stamps = [files.queue, files.dispositions, files.quarantine].map((file) => {
      const stats = statSync(file, { throwIfNoEntry: false });
      return `${stats?.ino}-${stats?.mtimeMs}-${stats?.size}`;
    });
    const version = [dayOf(Date.now()), ...stamps].join("_");
    if (last?.version !== version) last = { version, state: reviewStateOf(readQueue(files.queue), gateOptions(files)) };
    return last;
  };
}

export async function serveReview({ files, reviewer, port }: ReviewOptions): Promise<Pick<Listener, "url" | "close">> {
  const current = watchState(files);
  // A missing or broken file stops the start.
  current();

  async function act({ builtAt, ...request }: z.infer<typeof Request>): Promise<string[]> {
    const review = { reviewer, date: dayOf(Date.now()) };
    if (request.action === "dispose") return (await desk.dispose(files, { ...request, ...review }, builtAt)).notes;
    if (request.action === "release") await desk.release(files, request.cases);
    else
      await desk.quarantine(files, { cases: request.cases, flaky: false, reason: request.reason, ...review }, builtAt);
    return [];
  }

  const app = new Hono();
  app.use(async (c, next) => {
    const refusal = refusalOfSite(c.req, undefined);
    if (refusal)
      return c.json({ error: "This server answers only to its own page, at the address that it printed." }, 403);
    c.header("cache-control", "no-store");
    c.header("x-content-type-options", "nosniff");
    return next();
  });
  app.get("/", (c) => {
    const { html, policy } = renderPage(readQueue(files.queue), gateOptions(files), reviewer);
    return c.html(html, 200, { "content-security-policy": `${policy}; frame-ancestors 'none'` });
  });
  app.get("/state", (c) => {
    const { version, state } = current();
    const etag = `"${version}"`;
    return c.req.header("if-none-match") === etag ? c.body(null, 304) : c.json(state, 200, { etag });
  });
  app.post("/review", bodyLimit({ maxSize: MAX_BODY_BYTES }), async (c) => {
    // A form of another site can send any other type without asking first.
    if (!c.req.header("content-type")?.startsWith("application/json")) return c.json({ error: "Send JSON." }, 415);
    const notes = await act(checked(Request, parseJson(await c.req.text(), "The request"), "The request"));
    return c.json({ state: current().state, notes } satisfies ReviewReply);
  });
  app.onError((error, c) => {
    if (error instanceof HTTPException) return error.getResponse();
    return c.json({ error: error.message }, error instanceof InputError ? 400 : 500);
  });

  const listener = await listen("127.0.0.1", port);
  listener.serve(getRequestListener(app.fetch));
  return listener;
}
