/** Stands for a key and an entry's fixed fields. */
const ENTRY_BYTES = 200;

/**
 * A cache that forgets everything when it is full. Reads cost no more than a Map's, and entries may point at each
 * other, neither of which holds for one that drops the least recently used.
 */
export class Memo<Value> {
  #entries = new Map<string, Value>();
  #bytes = 0;

  constructor(private readonly maxBytes: number) {}

  get(key: string): Value | undefined {
    return this.#entries.get(key);
  }

  set(key: string, value: Value, bytes: number): Value {
    if (this.#bytes > this.maxBytes) {
      this.#entries = new Map();
      this.#bytes = 0;
    }
    this.#entries.set(key, value);
    this.#bytes += ENTRY_BYTES + bytes;
    return value;
  }
}
