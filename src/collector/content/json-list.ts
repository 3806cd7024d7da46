/** Finds the items of a JSON list in its bytes, without parsing them. */

const [QUOTE, BACKSLASH, COMMA] = [0x22, 0x5c, 0x2c];
export const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/** The first position from `start` that holds neither white space nor a comma. */
export function nextItem(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && ((bytes[at] ?? 0) <= 0x20 || bytes[at] === COMMA)) at++;
  return at;
}

/** The position after the object that opens at `start`, or -1 if it never closes. */
export function endOfObject(bytes: Buffer, start: number): number {
  const { length } = bytes;
  let depth = 0;
  for (let at = start; at < length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === OPEN_OBJECT) depth++;
    else if (byte === CLOSE_OBJECT && --depth === 0) return at + 1;
  }
  return -1;
}
