/** Gives a brief to a dispatch channel, and keeps the signal's history of it. */
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Brief } from "../../schemas/api/dispatch.js";
import type { DispatchTarget } from "../../schemas/config/channels.js";
import { messageOf } from "../../schemas/errors.js";
import { MINUTE_MS, SECOND_MS } from "../../schemas/time.js";
import { recordHistory, SYSTEM } from "../../signal-store/signals/history.js";
import type { Store } from "../../signal-store/store.js";
import type { Sending } from "../channels/channel.js";
import { RefusedError, ThrottledError } from "../channels/http.js";
import { postSigned } from "../channels/webhook.js";
import type { PagingContext } from "../paging.js";
import { type AgentProcess, startAgent } from "./agent-process.js";

/** A command that fails this soon never got to work, so the delivery has failed. */
const FALSE_START_MS = 2 * SECOND_MS;

/** What is handed over: a brief, or a test that names no signal. */
export type Message = Brief | { format: 1; id: string; type: "test"; text: string };

interface Run {
  agent: Promise<AgentProcess>;
  /** Settles once its end is in the history. */
  over: Promise<void>;
}

/** Each server's commands under way, by their folder: two agents in one checkout would undo each other's work. */
const running = new WeakMap<Store, Map<string, Run>>();

async function note({ store, now }: PagingContext, message: Message, actor: string, text: string): Promise<void> {
  if (message.type === "test") return;
  const entry = { actor, nowMs: now(), action: "dispatched", note: text };
  await store.transaction((tx) => recordHistory(tx, message.signal.id, entry));
}

async function runCommand(
  context: PagingContext,
  target: DispatchTarget,
  message: Message,
  actor: string,
): Promise<string> {
  const runs = running.get(context.store) ?? new Map<string, Run>();
  running.set(context.store, runs);
  const folder = resolve(target.cwd ?? ".");
  if (runs.has(folder)) throw new ThrottledError("The command is still at work on an earlier brief.", MINUTE_MS);
  const agent = startAgent(target, message.text, {
    SIGNALS_URL: context.publicUrl(),
    SIGNALS_SIGNAL_ID: message.type === "test" ? "" : message.signal.id,
    SIGNALS_BRIEF_ID: message.id,
  });
  const program = target.command?.[0];
  const record = async ({ ended }: AgentProcess): Promise<void> => {
    await note(context, message, actor, `Handed a brief to ${program}.`).finally(() => ended);
    await note(context, message, SYSTEM, `${program} ${(await ended).how}.`);
  };
  const over = agent
    .then(record, () => undefined)
    .catch((error: unknown) => context.log.error({ cause: messageOf(error) }, "a dispatch is not in the history"))
    .finally(() => runs.delete(folder));
  runs.set(folder, { agent, over });
  const early = await Promise.race([(await agent).ended, sleep(FALSE_START_MS, undefined, { ref: false })]);
  if (!early) return `${program} has the brief and is at work. The signal's history will say how it ends.`;
  await over;
  if (early.ok) return `${program} took the brief and ${early.how}.`;
  const help = target.log ? `Its output is in ${target.log}.` : "Set the channel's log to keep its output.";
  throw new RefusedError(`${program} ${early.how}. ${help}`);
}

/** Says what happened, in a sentence. */
export async function handOver(
  target: DispatchTarget,
  message: Message,
  actor: string,
  { context, signal }: Sending,
): Promise<string> {
  signal.throwIfAborted();
  if (!target.webhook) return runCommand(context, target, message, actor);
  await postSigned(target.webhook, message, signal);
  const outcome = `Sent a brief to ${new URL(target.webhook.url).host}.`;
  await note(context, message, actor, outcome);
  return outcome;
}

/** With the server gone, nothing would hold a command to its timeout. */
export async function stopCommands(store: Store): Promise<void> {
  const stop = async ({ agent, over }: Run): Promise<void> => {
    await agent.then(
      (started) => started.stop("the server shut down"),
      () => undefined,
    );
    await over;
  };
  await Promise.all([...(running.get(store)?.values() ?? [])].map(stop));
}
