import { createContext, Script } from "node:vm";
import release from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
  type QuickJSWASMModule,
  Scope,
} from "quickjs-emscripten-core";

/** QuickJS asks whether to stop after every 10,000 calls and loop turns. Counting gives one verdict on any machine. */
const MAX_POLLS = 500;
/** Some built-in functions never ask, so a clock stands behind the count. */
const MAX_MS = 2000;
const MAX_MEMORY_MB = 128;
const INITIAL_MEMORY_MB = 16;
const PAGES_PER_MB = 16;
/** Low enough that QuickJS notices a runaway recursion before the host's own stack ends. */
const MAX_STACK_BYTES = 192 * 1024;
const TOO_SLOW = "it ran past its time limit";

interface WasmMemory {
  readonly buffer: ArrayBuffer;
}
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => WasmMemory };

interface Engine {
  module: QuickJSWASMModule;
  /** Puts the memory back as it was before any script ran. */
  reset(): void;
}

/** The cap is on the WebAssembly memory, because this build of QuickJS does not count all that it allocates. */
async function loadEngine(): Promise<Engine> {
  // The package's types describe its CommonJS build, in which the default export lies one level deeper.
  const variant = release as unknown as QuickJSSyncVariant;
  const wasmMemory = new WebAssembly.Memory({
    initial: INITIAL_MEMORY_MB * PAGES_PER_MB,
    maximum: MAX_MEMORY_MB * PAGES_PER_MB,
  });
  const silent = { print: () => {}, printErr: () => {}, wasmMemory };
  const module = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory, emscriptenModule: silent }));
  const clean = new Uint8Array(wasmMemory.buffer).slice();
  return { module, reset: () => new Uint8Array(wasmMemory.buffer).set(clean) };
}

const watchdog = { context: createContext({ task: undefined }), script: new Script("task()") };

/** Node's `vm` serves only as a timer that can stop synchronous code. The isolation is QuickJS's. */
function withinTimeLimit<Result>(task: () => Result): Result {
  watchdog.context.task = task;
  try {
    return watchdog.script.runInContext(watchdog.context, { timeout: MAX_MS });
  } finally {
    watchdog.context.task = undefined;
  }
}

export interface Program {
  /** An expression whose value is a function. It is called with `read`, and returns text. */
  code: string;
  filename: string;
  /** The program's one way to reach the host: text in, text out. */
  read(name: string): string;
}

type Result = { text: string } | { problem: string };

function describeThrow(context: QuickJSContext, thrown: QuickJSHandle, filename: string): string {
  const error: unknown = context.dump(thrown);
  // With no memory left, QuickJS cannot even make the error.
  if (error === null || error === "") return `it ran past its memory limit of ${MAX_MEMORY_MB} MB`;
  if (typeof error !== "object" || !("message" in error)) return `it threw ${JSON.stringify(error)}`;
  if (error.message === "out of memory") return `it ran past its memory limit of ${MAX_MEMORY_MB} MB`;
  const frames = "stack" in error ? String(error.stack).split(`${filename}:`).slice(1) : [];
  // The harness shares line 1 with the script's first line, so a later line is the better guess.
  const line = frames.map((frame) => Number.parseInt(frame, 10)).find((number) => number > 1);
  return `${"name" in error ? error.name : "Error"}: ${error.message}${line ? ` (${filename}:${line})` : ""}`;
}

function execute(module: QuickJSWASMModule, { code, filename, read }: Program): Result {
  return Scope.withScope((scope) => {
    let polls = 0;
    const runtime = scope.manage(module.newRuntime());
    runtime.setMaxStackSize(MAX_STACK_BYTES);
    runtime.setInterruptHandler(() => ++polls > MAX_POLLS);
    const context = scope.manage(runtime.newContext());
    const reader = scope.manage(
      context.newFunction("read", (name) => context.newString(read(context.getString(name)))),
    );
    const main = scope.manage(context.evalCode(code, filename, { type: "global" }));
    const result = main.error ? main : scope.manage(context.callFunction(main.value, context.undefined, reader));
    if (polls > MAX_POLLS) return { problem: TOO_SLOW };
    if (result.error) return { problem: describeThrow(context, result.error, filename) };
    return { text: context.getString(result.value) };
  });
}

/** Runs a program in a QuickJS runtime of its own, and throws if it fails or passes a limit. */
export type Sandbox = (program: Program) => string;

async function createSandbox(): Promise<Sandbox> {
  let engine = await loadEngine();
  let isReplacing = false;

  /** An engine that was stopped half way works again once reset, but has lost a part of its stack for good. */
  function recover(): void {
    engine.reset();
    if (isReplacing) return;
    isReplacing = true;
    loadEngine()
      .then((fresh) => {
        engine = fresh;
      })
      .catch(() => {})
      .finally(() => {
        isReplacing = false;
      });
  }

  return (program) => {
    let result: Result;
    try {
      result = withinTimeLimit(() => execute(engine.module, program));
    } catch (error) {
      recover();
      const text = String(error);
      if (text.includes("timed out")) throw new Error(TOO_SLOW);
      throw new Error(
        text.includes("call stack") ? "stack overflow" : `it ran past its memory limit of ${MAX_MEMORY_MB} MB`,
      );
    }
    if ("problem" in result) throw new Error(result.problem);
    return result.text;
  };
}

let shared: Promise<Sandbox> | undefined;

/** One engine serves every script of a process. */
export function openSandbox(): Promise<Sandbox> {
  shared ??= createSandbox();
  return shared;
}
