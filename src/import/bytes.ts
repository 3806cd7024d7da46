import { MAX_REQUEST_BYTES, MIB } from "../collector/limits.js";
import { InputError } from "../schemas/errors.js";

export const NEWLINE = 0x0a;

const tooLarge = (): InputError =>
  new InputError(`One record is over ${MAX_REQUEST_BYTES / MIB} MiB. Split it, such as into JSON lines.`);

/** A stream's bytes, taken in pieces of the reader's choosing. */
export class Bytes {
  #held: Buffer = Buffer.alloc(0);

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  /** What is held once that is `length` bytes, or has the byte `until`, or the stream has ended. */
  async peek(length: number, until?: number): Promise<Buffer> {
    const pieces = [this.#held];
    let total = this.#held.length;
    while (total < length && !(until !== undefined && pieces.at(-1)?.includes(until))) {
      const { value, done } = await this.chunks.next();
      if (done) break;
      pieces.push(value);
      total += value.length;
    }
    if (pieces.length > 1) this.#held = Buffer.concat(pieces);
    return this.#held;
  }

  async take(length: number): Promise<Buffer> {
    const piece = (await this.peek(length)).subarray(0, length);
    if (piece.length > MAX_REQUEST_BYTES) throw tooLarge();
    this.#held = this.#held.subarray(piece.length);
    return piece;
  }

  rest(): Promise<Buffer> {
    return this.take(MAX_REQUEST_BYTES + 1);
  }

  async *chunksLeft(): AsyncGenerator<Buffer> {
    for (let held = await this.peek(1); held.length; held = await this.peek(1)) yield this.take(held.length);
  }

  /** With its newline. Empty at the end. */
  async line(): Promise<Buffer> {
    const held = await this.peek(MAX_REQUEST_BYTES + 1, NEWLINE);
    return this.take(held.indexOf(NEWLINE) + 1 || held.length);
  }
}
