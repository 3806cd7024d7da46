import { patternRule, type Rule } from "./edits.js";
import { digitsOf, type Pseudonyms, withDigits } from "./pseudonyms.js";

/** Unassigned: a country code, a North American area code, and a trunk prefix. */
const RESERVED = { international: "999", northAmerican: "299", national: "000" };

/** Keeps the punctuation, so one number written in two ways gets the same digits in both. */
export function phonePseudonym(value: string, pseudonyms: Pseudonyms): string | undefined {
  const digits = digitsOf(value);
  if (digits.length < 7 || digits.length > 15) return undefined;
  const isInternational = /^\(?\+/.test(value);
  let prefix = isInternational ? RESERVED.international : RESERVED.national;
  if (/^1\d{10}$/.test(digits)) prefix = `1${RESERVED.northAmerican}`;
  else if (!isInternational && /^[2-9]\d{9}$/.test(digits)) prefix = RESERVED.northAmerican;
  if (digits.startsWith(prefix)) return value;
  return withDigits(value, prefix + pseudonyms.digits(digits.slice(-10), digits.length - prefix.length));
}

/** A signed amount, such as +1234567.89 or +12.500.000. */
const AMOUNT = /^\+(?:\d+\.\d+|\d{1,3}(?:\.\d{3})+(?<=0)|\d{1,3}(?: \d{3})* 000)$/;

const NEXT_DIGIT = /(?:(?:[ .\u00a0-]|[ .-]?\(|\)[ .-]?)?\d)/.source;

export const internationalPhones: Rule = patternRule(
  // A North American number has a fixed length, so it need not swallow a number that follows it.
  new RegExp(`\\+(?<![\\w+]\\+)(?:1${NEXT_DIGIT}{10}|[1-9]${NEXT_DIGIT}{7,14})(?!:\\d|\\w)`, "g"),
  (value, pseudonyms) =>
    AMOUNT.test(value) || digitsOf(value).length < 9 ? undefined : phonePseudonym(value, pseudonyms),
);

/** Without a plus sign, only the punctuation tells a phone number from an order number. */
export const nationalPhones: Rule = patternRule(
  new RegExp(
    `(?<![\\w#$€£+]|\\w-|\\d[.,/])(?:${[
      /(?:1[ .-]?)?\([2-9]\d\d\)[ -]?\d{3}[ .-]?\d{4}/,
      /(?:1[ .-])?[2-9]\d\d[ .-]\d{3}[ .-]\d{4}/,
      /(?<!\d )0[1-9](?:(?: \d\d){4}|(?:\.\d\d){4})(?! \d\d\b)/,
      /(?<!\d )(?:\(0[1-9]\d{0,3}\)|0[1-9]\d{0,3}) (?:\d{3,4} \d{3,4}|\d{6,8})(?! \d{3})/,
    ]
      .map((form) => form.source)
      .join("|")})(?![\\dA-WYZa-wyz_]|-\\w|[.,]\\d)`,
    "g",
  ),
  (value, pseudonyms) => (digitsOf(value).length < 10 ? undefined : phonePseudonym(value, pseudonyms)),
);
