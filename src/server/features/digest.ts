import { checkDigestChannels, sendDigest, sendDueDigests } from "../../alerts/digest.js";
import { readDigest } from "../../measures/digest.js";
import { InputError, messageOf } from "../../schemas/errors.js";
import { MINUTE_MS } from "../../schemas/time.js";
import { withLease } from "../../signal-store/leases.js";
import type { Context } from "../context.js";
import type { Feature } from "../feature.js";
import { windowOf } from "../window.js";

export function digest(context: Context): Feature {
  const { config, store, now } = context;
  checkDigestChannels(config);
  const stopping = new AbortController();
  const sending = { context, signal: stopping.signal };
  const lease = { name: "digest", leaseMs: 5 * MINUTE_MS };
  const run = async (): Promise<void> => void (await withLease(store, lease, () => sendDueDigests(sending)));
  return {
    jobs: config.digest ? [{ name: "digest", role: "alerts", everyMs: MINUTE_MS, run }] : [],
    stop: async () => stopping.abort(),
    handlers: {
      getDigest: (input) => readDigest(context, windowOf(input, now())),
      async sendDigest(input, call) {
        call.require("read");
        if (!config.digest) {
          throw new InputError(
            "The server has no channel for the digest. Add to signals.yaml: digest: { notify: [CHANNEL] }",
          );
        }
        const reply = await readDigest(context, windowOf(input, now()));
        const sent = config.digest.notify.map(async (channel) => ({
          channel,
          error: await sendDigest(channel, reply, sending).then(() => null, messageOf),
        }));
        return { ...reply, sent: await Promise.all(sent) };
      },
    },
  };
}
