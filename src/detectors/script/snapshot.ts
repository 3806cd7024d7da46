/** Copies of the engine's memory. Putting one back costs microseconds, and making a new runtime a millisecond. */

export interface WasmMemory {
  readonly buffer: ArrayBuffer;
}

/**
 * This build keeps its static data first, then a stack of 5 MiB that is empty between calls, and then its heap. Another
 * build need not, so package.json names one exact version, and `snapshot.test.ts` checks the layout.
 */
export const STATIC_END = 128 * 1024;
export const STACK_END = 5 * 2 ** 20;
const BLOCK = Buffer.alloc(16 * 1024);

export interface Snapshot {
  /** Undoes all that happened since. The allocator's own state goes back too, so whatever lies above is free again. */
  restore(): void;
  /** Also zeroes what lies above, which `takeSnapshot` relies on to find the end of the heap. */
  restoreClean(): void;
}

export function takeSnapshot(memory: WasmMemory): Snapshot {
  const bytes = (): Buffer => Buffer.from(memory.buffer);
  const now = bytes();
  let end = now.length;
  while (end > STACK_END && BLOCK.equals(now.subarray(end - BLOCK.length, end))) end -= BLOCK.length;
  const statics = Buffer.from(now.subarray(0, STATIC_END));
  const heap = Buffer.from(now.subarray(STACK_END, end));
  function restore(): void {
    const target = bytes();
    target.set(statics);
    target.set(heap, STACK_END);
  }
  return {
    restore,
    restoreClean() {
      restore();
      bytes().fill(0, end);
    },
  };
}
