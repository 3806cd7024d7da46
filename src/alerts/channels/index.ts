import type { Page } from "../../schemas/api/alerts.js";
import type { Channel } from "../../schemas/config/channels.js";
import type { Config } from "../../schemas/config/index.js";
import type { Send, Sending } from "./channel.js";
import { dispatch } from "./dispatch.js";
import { RefusedError } from "./http.js";
import { pagerduty } from "./pagerduty.js";
import { postGroupToSlack, slack } from "./slack.js";
import { webhook } from "./webhook.js";

type Kind = keyof Channel;
type Settings = { [K in Kind]: NonNullable<Channel[K]> };

/** A new kind of channel is a file, a line here, and its settings in `schemas/config/channels.ts`. */
const SENDERS: { [K in Kind]: Send<Settings[K]> } = {
  slack,
  pagerduty,
  webhook,
  dispatch,
};

export const kindOf = (channel: Channel): Kind | undefined =>
  (Object.keys(SENDERS) as Kind[]).find((kind) => channel[kind]);

function sendAs<K extends Kind>(kind: K, channel: Partial<Settings>, page: Page, sending: Sending): Promise<void> {
  const settings: Settings[K] | undefined = channel[kind];
  return settings ? SENDERS[kind](settings, page, sending) : Promise.resolve();
}

const channelNamed = (config: Config, name: string): Channel | undefined =>
  new Map(Object.entries(config.channels)).get(name);

/** Whether several pages can reach the channel as one message. */
export const takesGroups = (config: Config, name: string): boolean => Boolean(channelNamed(config, name)?.slack);

export async function sendPages(name: string, pages: Page[], sending: Sending): Promise<void> {
  const channel = channelNamed(sending.context.config, name);
  const kind = channel && kindOf(channel);
  if (!kind) throw new RefusedError(`signals.yaml has no channel "${name}"`);
  if (channel.slack && pages.length > 1) await postGroupToSlack(channel.slack, pages, sending.signal);
  else for (const page of pages) await sendAs(kind, channel, page, sending);
}
