import { z } from "zod";

export const Channel = z.strictObject({
  slack: z.strictObject({ url: z.url() }).optional(),
  pagerduty: z.strictObject({ routingKey: z.string(), url: z.url().optional() }).optional(),
  webhook: z.strictObject({ url: z.url(), secret: z.string() }).optional(),
});
export type Channel = z.infer<typeof Channel>;

export const channelSettings = {
  channels: z.record(z.string(), Channel).default({}),
  /** The channels of each owner. */
  owners: z.record(z.string(), z.array(z.string())).default({}),
};
