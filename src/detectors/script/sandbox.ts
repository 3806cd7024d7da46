/** Keeps one engine working for every script of a process, whatever a script does to it. */
import { createContext, Script } from "node:vm";
import { loadEngine, ProgramError, type Realm, TOO_LARGE, TOO_SLOW } from "./engine.js";

/** Some built-in functions never let QuickJS count them, so a clock stands behind the count. */
const MAX_MS = 2000;

const watchdog = { context: createContext({ task: undefined }), script: new Script("task()") };

/** Node's `vm` serves only as a timer that can stop synchronous code. The isolation is QuickJS's. */
function withinTimeLimit<Result>(task: () => Result): Result {
  if (watchdog.context.task) return task();
  watchdog.context.task = task;
  try {
    return watchdog.script.runInContext(watchdog.context, { timeout: MAX_MS });
  } finally {
    watchdog.context.task = undefined;
  }
}

export interface Sandbox {
  /** Throws if the program fails or passes a limit. */
  run: Realm;
  /** Puts several short runs under one clock, since starting the clock starts a thread. */
  together<Result>(runs: () => Result): Result;
}

async function createSandbox(): Promise<Sandbox> {
  let startRealm = await loadEngine();
  let realm: Realm | undefined;
  let isReplacing = false;

  /** An engine that was stopped half way works again in a new realm, but has lost a part of its stack for good. */
  function recover(): void {
    realm = undefined;
    if (isReplacing) return;
    isReplacing = true;
    loadEngine()
      .then((fresh) => {
        startRealm = fresh;
        realm = undefined;
      })
      .catch(() => {})
      .finally(() => {
        isReplacing = false;
      });
  }

  function recovering<Result>(task: () => Result): Result {
    try {
      return task();
    } catch (error) {
      if (error instanceof ProgramError) throw error;
      recover();
      const text = String(error);
      throw new ProgramError(
        text.includes("timed out") ? TOO_SLOW : text.includes("call stack") ? "stack overflow" : TOO_LARGE,
      );
    }
  }

  const together = <Result>(task: () => Result): Result => recovering(() => withinTimeLimit(task));
  return {
    together,
    run: (program, read) =>
      together(() => {
        realm ??= startRealm();
        return realm(program, read);
      }),
  };
}

let shared: Promise<Sandbox> | undefined;

export function openSandbox(): Promise<Sandbox> {
  shared ??= createSandbox();
  return shared;
}
