/** Keeps one engine working for every script of a thread, whatever a script does to it. */
import { TimeLimitError, withinTimeLimit } from "../../runtime/time-limit.js";
import { DETECTOR_LIMIT_MS } from "../batch.js";
import { loadEngine, ProgramError, type Realm, TOO_LARGE, TOO_SLOW } from "./engine.js";

export interface Sandbox {
  /** Throws if the program fails or passes a limit. */
  run: Realm;
  /** Puts several short runs under one clock, since starting the clock starts a thread. */
  together<Result>(runs: () => Result, limitMs: number): Result;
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
      if (error instanceof TimeLimitError) throw new ProgramError(TOO_SLOW);
      throw new ProgramError(String(error).includes("call stack") ? "stack overflow" : TOO_LARGE);
    }
  }

  // Some built-in functions never let QuickJS count them, so a clock stands behind the count.
  const together: Sandbox["together"] = (task, limitMs) => recovering(() => withinTimeLimit(task, limitMs));
  return {
    together,
    run: (program, read) =>
      together(() => {
        realm ??= startRealm();
        return realm(program, read);
      }, DETECTOR_LIMIT_MS),
  };
}

let shared: Promise<Sandbox> | undefined;

export function openSandbox(): Promise<Sandbox> {
  shared ??= createSandbox();
  return shared;
}
