import { z } from "zod";
import { Duration } from "../time.js";
import { dispatchSettings } from "./dispatch.js";

const Address = z
  .string()
  .trim()
  .pipe(z.url({ protocol: /^https?$/, error: "expected an http or https address", abort: true }))
  .refine((url) => !URL.canParse(url) || !new URL(url).username, "an address cannot hold a user name and password");

const Secret = z.string("expected text; put it in quotes").trim().min(1, "this cannot be empty");

const Webhook = z.strictObject({ url: Address, secret: Secret });

/** Each kind has a file of the same name in `alerts/channels/`. */
const kinds = {
  slack: z.strictObject({ url: Address }),
  pagerduty: z.strictObject({ routingKey: Secret, url: Address.default("https://events.pagerduty.com/v2/enqueue") }),
  webhook: Webhook,
  dispatch: dispatchSettings(Webhook),
};

export const Channel = z
  .strictObject(kinds)
  .partial()
  .refine(
    (channel) => Object.values(channel).filter(Boolean).length === 1,
    `give exactly one of ${Object.keys(kinds).join(", ")}`,
  );
export type Channel = z.infer<typeof Channel>;

export const channelSettings = {
  channels: z.record(z.string(), Channel).default({}),
  /** The channels of each owner. */
  owners: z.record(z.string(), z.array(z.string(), "expected a list of channel names, such as [team]")).default({}),
  /** How long a page for Slack waits for others with the same cause. */
  groupWait: Duration.default("10s"),
};

export type DispatchTarget = z.infer<typeof kinds.dispatch>;
