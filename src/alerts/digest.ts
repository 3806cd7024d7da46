/** Sends the digest: on request, and once a week. It is no page, so it opens nothing and is not in the record of pages. */
import { readDigest } from "../measures/digest.js";
import { readFleet } from "../measures/releases/fleet.js";
import { watchedEnvironments } from "../runtime/environments.js";
import type { Digest } from "../schemas/api/digest.js";
import { WEEKDAYS } from "../schemas/config/digest.js";
import type { Config } from "../schemas/config/index.js";
import { InputError, messageOf } from "../schemas/errors.js";
import { DAY_MS, floorTo, HOUR_MS, MINUTE_MS } from "../schemas/time.js";
import { findDigestRow, saveDigestRow } from "../signal-store/pages/digests.js";
import { digestText, plainDigest } from "../text/digest.js";
import type { Sending } from "./channels/channel.js";
import { RefusedError } from "./channels/http.js";
import { postDigestToSlack } from "./channels/slack.js";
import { postSigned } from "./channels/webhook.js";

const WEEK_MS = 7 * DAY_MS;
const RETRY_MS = 10 * MINUTE_MS;

/** A digest must wake nobody and start no coding agent. */
export function checkDigestChannels({ digest, channels }: Config): void {
  const usable = Object.entries(channels).flatMap(([name, { slack, webhook }]) => (slack || webhook ? [name] : []));
  const wrong = digest?.notify.find((name) => !usable.includes(name));
  if (wrong === undefined) return;
  const choices = usable.join(", ") || "none";
  throw new InputError(
    `digest.notify: "${wrong}" is no Slack or webhook channel. Those in signals.yaml are: ${choices}.`,
  );
}

export async function sendDigest(channel: string, digest: Digest, { context, signal }: Sending): Promise<void> {
  const { slack, webhook } = context.config.channels[channel] ?? {};
  const [text, url] = [digestText(digest), `${context.publicUrl()}/`];
  if (slack) await postDigestToSlack(slack, { ...text, url }, signal);
  if (webhook)
    await postSigned(webhook, { format: 1, type: "digest", ...digest, url, text: plainDigest(text) }, signal);
}

/** What a clock in the zone shows, as if that were UTC. */
function localMs(atMs: number, timeZone: string): number {
  return Date.parse(`${new Date(atMs).toLocaleString("sv-SE", { timeZone }).replace(" ", "T")}Z`);
}

function latestDueMs(nowMs: number, { day, hour }: NonNullable<Config["digest"]>): number {
  const daysBack = (new Date(nowMs).getUTCDay() - WEEKDAYS.indexOf(day) + 7) % 7;
  const dueMs = floorTo(nowMs, DAY_MS) - daysBack * DAY_MS + hour * HOUR_MS;
  return dueMs > nowMs ? dueMs - WEEK_MS : dueMs;
}

/** Like a page, it speaks of production alone. */
async function weeklyDigest({ context }: Sending): Promise<Digest> {
  const { deployments, production, nowMs } = await readFleet(context);
  const isWatched = watchedEnvironments({ production, seen: deployments, nowMs });
  const all = [...new Set(deployments.map(({ environment }) => environment))];
  const environments = all.every(isWatched) ? undefined : all.filter(isWatched);
  return readDigest(context, { fromMs: nowMs - WEEK_MS, toMs: nowMs, environments });
}

/** A digest that fell due while the server was down, or that a channel did not take, is sent late. */
export async function sendDueDigests(sending: Sending): Promise<void> {
  const { config, store, log, now } = sending.context;
  if (!config.digest) return;
  const clockMs = localMs(now(), config.timeZone);
  const dueMs = latestDueMs(clockMs, config.digest);
  let digest: Digest | undefined;
  for (const channel of config.digest.notify) {
    const stored = await findDigestRow(store.db, channel);
    // A channel that was added in the middle of the week waits for the next one.
    const row = stored ?? { channel, sentDueMs: clockMs - dueMs > DAY_MS ? dueMs : 0, retryMs: 0 };
    if (!stored) await saveDigestRow(store.db, row);
    if (row.sentDueMs >= dueMs || row.retryMs > now()) continue;
    digest ??= await weeklyDigest(sending);
    try {
      await sendDigest(channel, digest, sending);
    } catch (error) {
      log.warn({ channel, cause: messageOf(error) }, "the digest was not delivered");
      if (!(error instanceof RefusedError)) {
        await saveDigestRow(store.db, { ...row, retryMs: now() + RETRY_MS });
        continue;
      }
    }
    await saveDigestRow(store.db, { ...row, sentDueMs: dueMs });
  }
}
