const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\d[\d.eE+-]*/g;
/** A double holds every integer of up to 15 digits. */
export const LONG_NUMBER = /[:,[]\s*-?\d{16}/;

const isLongInteger = (text: string): boolean => /^-?[1-9]\d{15,}$/.test(text) && !Number.isSafeInteger(Number(text));

/** Like `JSON.parse`, but an integer that a double would round, such as a 64-bit id, becomes a string of its digits. */
export function parseExactJson(text: string): ReturnType<typeof JSON.parse> {
  if (!LONG_NUMBER.test(text)) return JSON.parse(text);
  return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (isLongInteger(token) ? `"${token}"` : token)));
}
