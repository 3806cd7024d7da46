import { readFileSync } from "node:fs";
import release from "@jitl/quickjs-wasmfile-release-sync";
import { newQuickJSWASMModuleFromVariant, newVariant } from "quickjs-emscripten-core";
import { expect, test } from "vitest";
import { STACK_END, STATIC_END } from "./snapshot.js";

test("users get the very build of QuickJS that is tested here", () => {
  const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
  for (const name of ["@jitl/quickjs-wasmfile-release-sync", "quickjs-emscripten-core"]) {
    expect(dependencies[name]).toBe(JSON.parse(readFileSync(`node_modules/${name}/package.json`, "utf8")).version);
  }
});

test("QuickJS keeps nothing between calls in the memory that a snapshot leaves out", async () => {
  const wasmMemory = new WebAssembly.Memory({ initial: 256, maximum: 2048 });
  const module = await newQuickJSWASMModuleFromVariant(newVariant(release, { wasmMemory }));
  const context = module.newContext();
  const run = (code: string) => context.dump(context.unwrapResult(context.evalCode(code)));
  run("globalThis.kept = Array.from({ length: 5000 }, (_, n) => `é${n}`)");
  const leftOut = new Uint8Array(wasmMemory.buffer).subarray(STATIC_END, STACK_END);
  // Static data or heap would show at its low end, which a stack that grows downwards has not reached.
  expect(leftOut.subarray(0, 4 * 2 ** 20).some(Boolean)).toBe(false);
  leftOut.fill(0xff);
  expect(run("kept.filter((text) => /\\p{L}49\\d\\d$/u.test(text.toUpperCase())).length")).toBe(100);
});
