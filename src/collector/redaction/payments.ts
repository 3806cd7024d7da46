import { patternRule, type Rule } from "./edits.js";
import { digitsOf, type Pseudonyms, withDigits } from "./pseudonyms.js";

function luhnRemainder(digits: string): number {
  let sum = 0;
  for (let place = 0; place < digits.length; place++) {
    const value = Number(digits[digits.length - 1 - place]) * (1 + (place % 2));
    sum += value > 9 ? value - 9 : value;
  }
  return sum % 10;
}

/** One in ten of all numbers passes the Luhn check, so the issuer's prefix and length must fit as well. */
const ISSUED = /^(?:3[47]\d{13}|3[0689]\d{12}|(?:2[2-7]|35|[56]\d|4\d)\d{14}|(?:4\d|6[2-7])\d{17})$/;
/** No card scheme has it, and 16 digits that start with it are still exact as a JSON number. */
const RESERVED_ISSUER = "88";

function cardPseudonym(value: string, pseudonyms: Pseudonyms): string | undefined {
  const digits = digitsOf(value);
  if (!ISSUED.test(digits) || luhnRemainder(digits) !== 0) return undefined;
  const body = RESERVED_ISSUER + pseudonyms.digits(digits, digits.length - RESERVED_ISSUER.length - 1);
  return withDigits(value, body + ((10 - luhnRemainder(`${body}0`)) % 10));
}

export const cards: Rule = patternRule(
  /(?<!\w|\w-|\d\.)[2-6]\d{3}(?:\d{10,15}|([ .\u00a0-])(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{3}\b)?|\d{6}\1\d{4,5}))(?!\w|-\w|\.\d)/g,
  // Three digits after sixteen are more often the security code than part of the number.
  (value, pseudonyms, [, separator]) => {
    const whole = cardPseudonym(value, pseudonyms);
    if (whole || !separator || value.length !== 23) return whole;
    return cardPseudonym(value.slice(0, 19), pseudonyms)?.concat(separator, "000");
  },
);

const COUNTRIES_BY_LENGTH: Record<number, string> = {
  15: "NO",
  16: "BE",
  18: "DK FI FK FO GL NL SD",
  19: "MK SI",
  20: "AT BA EE KZ LT LU MN XK",
  21: "CH HR LI LV",
  22: "BG BH CR DE GB GE IE ME RS VA",
  23: "AE GI IL IQ OM SO TL",
  24: "AD CZ ES MD PK RO SA SE SK TN VG",
  25: "LY PT ST",
  26: "IS TR",
  27: "BI DJ FR GR IT MC MR SM",
  28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
  29: "BR EG PS QA UA",
  30: "JO KW MU YE",
  31: "MT SC",
  32: "LC",
  33: "RU",
};

function ibanRemainder(iban: string): number {
  let remainder = 0;
  for (const character of iban.slice(4) + iban.slice(0, 4)) {
    const value = Number.parseInt(character, 36);
    remainder = (remainder * (value > 9 ? 100 : 10) + value) % 97;
  }
  return remainder;
}

const COUNTRY_FORMS = Object.entries(COUNTRIES_BY_LENGTH).map(
  ([length, countries]) => `(?:${countries.replaceAll(" ", "|")})\\d\\d(?:[ -]?[A-Z\\d]){${Number(length) - 4}}`,
);

export const ibans: Rule = patternRule(
  new RegExp(`\\b(?=[A-Z]{2}\\d\\d)(?:${COUNTRY_FORMS.join("|")})\\b`, "gi"),
  (value, pseudonyms) => {
    const iban = value.replace(/[ -]/g, "").toUpperCase();
    if (ibanRemainder(iban) !== 1) return undefined;
    // A letter in each group keeps the digits from ever passing for a card or a phone number.
    const account = pseudonyms.digits(iban, iban.length - 4).replace(/\d(\d{0,3})/g, "X$1");
    const pseudonym = `XX${String(98 - ibanRemainder(`XX00${account}`)).padStart(2, "0")}${account}`;
    let next = 0;
    return value.replace(/[^ -]/g, () => pseudonym[next++] ?? "");
  },
);
