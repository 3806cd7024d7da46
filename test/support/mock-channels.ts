import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { z } from "zod";

interface Reply {
  status: number;
  body?: string;
  headers?: Record<string, string>;
}

export interface MockChannel<Message> {
  url: string;
  /** What it took, in order. */
  accepted: Message[];
  /** Why it refused each request that broke the service's rules. */
  refused: string[];
  /** Answers for the next requests, which are then not taken. "drop" cuts the connection. */
  script: (Reply | "drop")[];
  close(): Promise<void>;
}

interface Rules<Message> {
  path: string;
  /** Throws if the real service would refuse it. */
  check(body: string, headers: IncomingHttpHeaders): Message;
  accept(message: Message): Reply;
  refuse(cause: string): Reply;
}

async function startMock<Message>(rules: Rules<Message>): Promise<MockChannel<Message>> {
  const mock: Pick<MockChannel<Message>, "accepted" | "refused" | "script"> = { accepted: [], refused: [], script: [] };
  const answer = (body: string, headers: IncomingHttpHeaders): Reply => {
    try {
      const message = rules.check(body, headers);
      mock.accepted.push(message);
      return rules.accept(message);
    } catch (error) {
      mock.refused.push(String(error));
      return rules.refuse(String(error));
    }
  };
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const isRouted = request.method === "POST" && request.url === rules.path;
    const reply: Reply | "drop" = isRouted
      ? (mock.script.shift() ?? answer(body, request.headers))
      : { status: 404, body: "no_service" };
    if (reply === "drop") request.socket.destroy();
    else response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    ...mock,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${rules.path}`,
    async close() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
}

const upTo = (length: number) =>
  z
    .string()
    .min(1)
    .refine((value) => value.length <= length && value.isWellFormed(), `over ${length} characters, or broken Unicode`);
const slackText = (length: number) => z.looseObject({ type: z.enum(["mrkdwn", "plain_text"]), text: upTo(length) });

const SlackMessage = z.object({
  text: upTo(4000),
  blocks: z
    .array(
      z.discriminatedUnion("type", [
        z.object({ type: z.literal("header"), text: slackText(150).extend({ type: z.literal("plain_text") }) }),
        z.object({
          type: z.literal("section"),
          text: slackText(3000).optional(),
          fields: z.array(slackText(2000)).min(1).max(10).optional(),
        }),
        z.object({ type: z.literal("context"), elements: z.array(slackText(3000)).min(1).max(10) }),
      ]),
    )
    .max(50)
    .default([]),
});

/** A Slack incoming webhook, with Block Kit's limits. */
export function startSlack(): Promise<MockChannel<z.infer<typeof SlackMessage>>> {
  return startMock({
    path: "/services/T000/B000/slack-secret-token",
    check: (body) => SlackMessage.parse(JSON.parse(body)),
    accept: () => ({ status: 200, body: "ok" }),
    refuse: () => ({ status: 400, body: "invalid_blocks" }),
  });
}

const PagerDutyEvent = z
  .object({
    routing_key: z.string().length(32),
    event_action: z.enum(["trigger", "acknowledge", "resolve"]),
    dedup_key: upTo(255),
    links: z.array(z.object({ href: z.url(), text: z.string() })).optional(),
    payload: z
      .looseObject({
        summary: upTo(1024),
        source: z.string().min(1),
        severity: z.enum(["critical", "error", "warning", "info"]),
      })
      .optional(),
  })
  .refine((event) => event.event_action !== "trigger" || event.payload, "a trigger needs a payload");

export interface MockPagerDuty extends MockChannel<z.infer<typeof PagerDutyEvent>> {
  routingKey: string;
  /** Each alert that a trigger opened. A trigger joins the open alert with its keys, if there is one. */
  alerts: { routingKey: string; dedupKey: string; open: boolean }[];
}

/** PagerDuty's Events API v2. */
export async function startPagerDuty(): Promise<MockPagerDuty> {
  const alerts: MockPagerDuty["alerts"] = [];
  const mock = await startMock({
    path: "/v2/enqueue",
    check(body) {
      if (Buffer.byteLength(body) > 512 * 1024) throw new Error("the event is over 512 KB");
      return PagerDutyEvent.parse(JSON.parse(body));
    },
    accept({ routing_key: routingKey, dedup_key: dedupKey, event_action: action }) {
      const open = alerts.find((alert) => alert.open && alert.dedupKey === dedupKey && alert.routingKey === routingKey);
      if (action === "trigger" && !open) alerts.push({ routingKey, dedupKey, open: true });
      if (action === "resolve" && open) open.open = false;
      return { status: 202, body: JSON.stringify({ status: "success", message: "Queued", dedup_key: dedupKey }) };
    },
    refuse: (cause) => ({
      status: 400,
      body: JSON.stringify({ status: "invalid event", message: "Event object is invalid", errors: [cause] }),
    }),
  });
  return { ...mock, alerts, routingKey: "0123456789abcdef0123456789abcdef" };
}

/** A user's endpoint, which checks the signature as docs/alerts.md says to. */
export async function startWebhook(): Promise<MockChannel<Record<string, unknown>> & { secret: string }> {
  const secret = "a-webhook-secret";
  const mock = await startMock({
    path: "/hook",
    check(body, headers) {
      const expected = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
      if (headers["x-signals-signature"] !== expected) throw new Error("wrong signature");
      return z.record(z.string(), z.unknown()).parse(JSON.parse(body));
    },
    accept: () => ({ status: 204 }),
    refuse: (cause) => ({ status: 401, body: cause }),
  });
  return { ...mock, secret };
}
