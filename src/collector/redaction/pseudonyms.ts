import { createHmac } from "node:crypto";

/**
 * Every pseudonym lies in a range that no real value of its kind uses. That is how a second pass knows to leave it
 * alone, even without the key.
 */
export interface Pseudonyms {
  digits(value: string, count: number): string;
  letters(value: string): string;
  /** Stands for a value that has no shape worth keeping. */
  token(value: string): string;
}

const LETTERS = 12;

export const TOKEN_SOURCE = `redacted_[a-z]{${LETTERS}}`;
const ENDS_WITH_TOKEN = new RegExp(`^(?:[\\w-]{0,15}[ _-]|[A-Za-z]{4})?${TOKEN_SOURCE}$`);

/** True also for a token behind a vendor's prefix or a scheme, such as `sk-` or `Bearer `. */
export const isToken = (value: string): boolean => ENDS_WITH_TOKEN.test(value);

export function createPseudonyms(key: string): Pseudonyms {
  function draw(value: string, count: number, alphabet: string): string {
    const bytes = createHmac("sha256", key).update(value).digest();
    let drawn = "";
    for (const byte of bytes.subarray(0, count)) drawn += alphabet[byte % alphabet.length];
    return drawn;
  }
  const letters = (value: string): string => draw(value, LETTERS, "abcdefghijklmnopqrstuvwxyz");
  return {
    digits: (value, count) => draw(value, count, "0123456789"),
    letters,
    token: (value) => (isToken(value) ? value : `redacted_${letters(value)}`),
  };
}

export const digitsOf = (value: string): string => value.replace(/\D/g, "");

/** Writes new digits into the places of the old ones, keeping the punctuation. */
export function withDigits(value: string, digits: string): string {
  let next = 0;
  return value.replace(/\d/g, () => digits[next++] ?? "0");
}
