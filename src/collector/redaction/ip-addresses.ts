import { isIPv4, isIPv6 } from "node:net";
import { patternRule, type Rule } from "./edits.js";
import type { Pseudonyms } from "./pseudonyms.js";

export const VERSION_WORDS = "version|release|build|firmware|revision";

/** What stands before a four-part version: a word, `Chrome/`, or `==`. */
const BEFORE_VERSION = new RegExp(
  `(?:(?:${VERSION_WORDS}|\\bver|\\bv|(?:updated?|upgraded?) to)s?(?: is| number)?[\\\\"':=. ]{1,8}|[a-z]/|[=<>~]=)$`,
  "i",
);

/** Loopback, "any", and the reserved block from 240 up, which holds the pseudonyms and netmasks. */
const NOBODY = /^(?:0|127|2[45]\d)\./;
/** With no label, 1.2.0.4 is far more often a version or a section than a person's address. */
const SINGLE_DIGITS = /^\d\.\d\.\d\.\d$/;
const AMOUNT = /^\d+(?:\.\d{3}){3}(?:,\d\d\b| ?€)/;

export function ipv4Pseudonym(value: string, pseudonyms: Pseudonyms): string | undefined {
  if (!isIPv4(value) || NOBODY.test(value)) return undefined;
  const drawn = Number(pseudonyms.digits(value, 9));
  return [240 + ((drawn >> 24) % 15), (drawn >> 16) & 255, (drawn >> 8) & 255, drawn & 255].join(".");
}

export const ipv4Addresses: Rule = patternRule(
  /(?<![\w.$€£])\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}(?!\w|\.\d|-[A-Za-z])/g,
  (value, pseudonyms, { input, index }) => {
    if (SINGLE_DIGITS.test(value) || AMOUNT.test(input.slice(index, index + 20))) return undefined;
    const before = input.slice(Math.max(0, index - 30), index);
    // `Chrome/120.0.0.0` is a version, but `/hosts/10.1.2.3` is a path.
    return BEFORE_VERSION.test(before) && !/\/[a-z-]+\/$/.test(before) ? undefined : ipv4Pseudonym(value, pseudonyms);
  },
);

/** Global, unique-local and link-local addresses. Pseudonyms are in the discard block, 100::/64. */
export const ipv6Addresses: Rule = patternRule(
  /(?<!\w|\b[\da-f]{1,4}:)[23f][\da-f]{3}(?::[\da-f]{0,4}){1,6}:[\da-f]{1,4}(?!\w)/gi,
  (value, pseudonyms) =>
    isIPv6(value) ? `100:${pseudonyms.digits(value.toLowerCase(), 16).replace(/\d{4}/g, ":$&")}` : undefined,
);
