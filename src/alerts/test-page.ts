import { randomUUID } from "node:crypto";
import type { ChannelTest, Page } from "../schemas/api/alerts.js";
import { InputError, messageOf } from "../schemas/errors.js";
import { iso } from "../schemas/time.js";
import type { Sending } from "./channels/channel.js";
import { kindOf, sendPages } from "./channels/index.js";

function testPage({ context }: Sending, actor: string): Page {
  const id = randomUUID();
  return {
    format: 1,
    id,
    type: "test",
    at: iso(context.now()),
    dedupKey: `signals/test/${id}`,
    incidentId: null,
    reopened: false,
    title: "Test page from Signals",
    reason: `Nothing is wrong. ${actor || "Someone"} is checking that pages reach this channel.`,
    signal: {
      id: "test",
      name: "Test page",
      definition: "A real page has the signal's definition here.",
      owner: "",
      priority: "low",
      severity: "info",
      detectorVersion: 1,
      sampling: 1,
      url: `${context.publicUrl()}/`,
    },
    evidence: null,
    concentration: null,
    environments: [],
    services: [],
    related: [],
    warnings: [],
    sessions: [],
  };
}

/** One try on each named channel, or on all. Nothing is recorded. */
export function testChannels(names: string[], actor: string, sending: Sending): Promise<ChannelTest[]> {
  const channels = new Map(Object.entries(sending.context.config.channels));
  if (!channels.size) throw new InputError("The server has no channel. Add one under channels in signals.yaml.");
  const chosen = [...new Set(names.length ? names : channels.keys())].map((name) => {
    const channel = channels.get(name);
    if (channel) return { channel: name, kind: kindOf(channel) ?? "" };
    throw new InputError(`signals.yaml has no channel "${name}". It has: ${[...channels.keys()].join(", ")}.`);
  });
  return Promise.all(
    chosen.map(async (one) => {
      const error = await sendPages(one.channel, [testPage(sending, actor)], sending).then(() => null, messageOf);
      return { ...one, ok: error === null, error };
    }),
  );
}
