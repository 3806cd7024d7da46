/** QuickJS in WebAssembly. Nothing in it is ever freed: a snapshot is put back instead. */
import release from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { type Snapshot, takeSnapshot, type WasmMemory } from "./snapshot.js";

/** QuickJS asks whether to stop after every 10,000 calls and loop turns. Counting gives one verdict on any machine. */
const MAX_POLLS = 500;
const MAX_MEMORY_MB = 128;
const INITIAL_MEMORY_MB = 16;
const PAGES_PER_MB = 16;
/** Low enough that QuickJS notices a runaway recursion before the host's own stack ends. */
const MAX_STACK_BYTES = 192 * 1024;

export const TOO_SLOW = "it ran past its time limit";
export const TOO_LARGE = `it ran past its memory limit of ${MAX_MEMORY_MB} MB`;

declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => WasmMemory };

export interface Program {
  /** An expression whose value is a function. That takes a `Read`, and returns text. */
  code: string;
  filename: string;
}

/** A program's one way to reach the host: text in, text out. */
export type Read = (name: string) => string;

/** A failure of the program, after which the engine is in order. */
export class ProgramError extends Error {}

/** Each call starts from the memory as it was just after the program was loaded. */
export type Realm = (program: Program, read: Read | undefined) => string;

function describeThrow(context: QuickJSContext, thrown: QuickJSHandle, filename: string): string {
  const error: unknown = context.dump(thrown);
  // With no memory left, QuickJS cannot even make the error.
  if (error === null || error === "") return TOO_LARGE;
  if (typeof error !== "object" || !("message" in error)) return `it threw ${JSON.stringify(error)}`;
  if (error.message === "out of memory") return TOO_LARGE;
  const frames = "stack" in error ? String(error.stack).split(`${filename}:`).slice(1) : [];
  // The harness shares line 1 with the script's first line, so a later line is the better guess.
  const line = frames.map((frame) => Number.parseInt(frame, 10)).find((number) => number > 1);
  return `${"name" in error ? error.name : "Error"}: ${error.message}${line ? ` (${filename}:${line})` : ""}`;
}

/** Gives a function that starts a realm afresh. A realm that is given no `read` only loads the program. */
export async function loadEngine(): Promise<() => Realm> {
  // The package's types describe its CommonJS build, in which the default export lies one level deeper.
  const variant = release as unknown as QuickJSSyncVariant;
  // The cap is on the WebAssembly memory, because this build of QuickJS does not count all that it allocates.
  const wasmMemory = new WebAssembly.Memory({
    initial: INITIAL_MEMORY_MB * PAGES_PER_MB,
    maximum: MAX_MEMORY_MB * PAGES_PER_MB,
  });
  const silent = { print: () => {}, printErr: () => {}, wasmMemory };
  const module = await newQuickJSWASMModuleFromVariant(newVariant(variant, { wasmMemory, emscriptenModule: silent }));
  const unused = takeSnapshot(wasmMemory);

  return () => {
    let polls = 0;
    let currentRead: Read | undefined;
    unused.restoreClean();
    const runtime = module.newRuntime();
    runtime.setMaxStackSize(MAX_STACK_BYTES);
    runtime.setInterruptHandler(() => ++polls > MAX_POLLS);
    const context = runtime.newContext();
    const reader = context.newFunction("read", (name) =>
      context.newString(currentRead?.(context.getString(name)) ?? ""),
    );
    const empty = takeSnapshot(wasmMemory);
    const loaded = new WeakMap<Program, { main: QuickJSHandle; snapshot: Snapshot }>();

    function counted(filename: string, run: () => ReturnType<QuickJSContext["evalCode"]>): QuickJSHandle {
      polls = 0;
      const result = run();
      if (polls > MAX_POLLS) throw new ProgramError(TOO_SLOW);
      if (result.error) throw new ProgramError(describeThrow(context, result.error, filename));
      return result.value;
    }

    function load(program: Program): { main: QuickJSHandle; snapshot: Snapshot } {
      const { code, filename } = program;
      empty.restoreClean();
      const main = counted(filename, () => context.evalCode(code, filename, { type: "global" }));
      const ready = { main, snapshot: takeSnapshot(wasmMemory) };
      loaded.set(program, ready);
      return ready;
    }

    return (program, read) => {
      const { main, snapshot } = loaded.get(program) ?? load(program);
      if (!read) return "";
      snapshot.restore();
      currentRead = read;
      try {
        return context.getString(
          counted(program.filename, () => context.callFunction(main, context.undefined, reader)),
        );
      } finally {
        currentRead = undefined;
      }
    };
  };
}
