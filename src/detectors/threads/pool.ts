/**
 * The threads that run users' rules and scripts. A detector that runs away is stopped inside its thread, by its time
 * limit. The thread itself is ended when its caller gives up, and ends alone when it runs out of memory.
 */
import { once } from "node:events";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { messageOf } from "../../schemas/errors.js";
import { MINUTE_MS } from "../../schemas/time.js";
import type { Tasks } from "./tasks.js";

const MAX_HEAP_MIB = 1024;
/** Room for all that a usual batch allocates, so that little of it outlives a collection. */
const YOUNG_HEAP_MIB = 96;
const IDLE_MS = 5 * MINUTE_MS;

/** Work that a request waits for has threads of its own, so that neither kind waits behind the other. */
const LANES = { background: pLimit(Math.min(4, Math.max(1, availableParallelism() - 1))), request: pLimit(2) };

export interface ThreadOptions {
  /** The default is "request". */
  lane?: keyof typeof LANES;
  /** Ends the work at once. */
  signal?: AbortSignal | undefined;
}

/** What the task was given made it fail, so the same input would fail again. */
export class TaskError extends Error {}

export type TaskReply = { output: unknown } | { failure: string };

/** The latest to finish is last, and is taken first, since its code is warm. */
const idle: { worker: Worker; expiry: NodeJS.Timeout }[] = [];

async function start(): Promise<Worker> {
  // A thread cannot load TypeScript, so the source under test uses the built file too.
  const file = createRequire(import.meta.url).resolve("#built/detectors/threads/main.js");
  const resourceLimits = { maxOldGenerationSizeMb: MAX_HEAP_MIB, maxYoungGenerationSizeMb: YOUNG_HEAP_MIB };
  // The flags of the process, such as --input-type, may not suit a thread.
  const worker = new Worker(file, { resourceLimits, execArgv: [] });
  await once(worker, "message");
  // A thread can run out of memory just after its answer.
  return worker.on("error", () => forget(worker));
}

function forget(worker: Worker): void {
  const index = idle.findIndex((entry) => entry.worker === worker);
  if (index >= 0) clearTimeout(idle.splice(index, 1)[0]?.expiry);
}

function rest(worker: Worker): void {
  const end = (): void => {
    forget(worker);
    void worker.terminate();
  };
  worker.unref();
  idle.push({ worker, expiry: setTimeout(end, IDLE_MS).unref() });
}

async function exchange(message: object, signal: AbortSignal | undefined): Promise<TaskReply> {
  signal?.throwIfAborted();
  const worker = idle.at(-1)?.worker ?? (await start());
  forget(worker);
  worker.ref();
  try {
    worker.postMessage(message);
    const [reply] = await once(worker, "message", signal && { signal });
    rest(worker);
    return reply;
  } catch (error) {
    void worker.terminate();
    signal?.throwIfAborted();
    const isOutOfMemory = error instanceof Error && "code" in error && error.code === "ERR_WORKER_OUT_OF_MEMORY";
    return { failure: isOutOfMemory ? "it needs more memory than a thread has" : messageOf(error) };
  }
}

export async function inThread<Name extends keyof Tasks>(
  name: Name,
  input: Parameters<Tasks[Name]>[0],
  { lane = "request", signal }: ThreadOptions = {},
): Promise<Awaited<ReturnType<Tasks[Name]>>> {
  const reply = await LANES[lane](exchange, { name, input }, signal);
  if ("failure" in reply) throw new TaskError(reply.failure);
  // The thread ran the function of this name.
  return reply.output as Awaited<ReturnType<Tasks[Name]>>;
}

/** Gives one result for each item. Work that fails is halved until the item at fault stands alone. */
export async function halving<Item, Result>(
  items: Item[],
  work: (items: Item[]) => Promise<Result[]>,
  failed: (item: Item, cause: string) => Result,
): Promise<Result[]> {
  try {
    return items.length ? await work(items) : [];
  } catch (error) {
    if (!(error instanceof TaskError)) throw error;
    if (items.length === 1) return items.map((item) => failed(item, error.message));
    const middle = items.length >> 1;
    const first = await halving(items.slice(0, middle), work, failed);
    return [...first, ...(await halving(items.slice(middle), work, failed))];
  }
}
