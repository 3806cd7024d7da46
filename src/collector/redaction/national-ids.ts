import { patternRule, type Rule } from "./edits.js";
import { digitsOf, type Pseudonyms, withDigits } from "./pseudonyms.js";

const RESERVED = "000";

/** For an id of any country, once its pattern or its label has shown what it is. */
export function idPseudonym(value: string, pseudonyms: Pseudonyms): string | undefined {
  const digits = digitsOf(value);
  if (digits.length < 6 || digits.length > 20) return undefined;
  if (digits.startsWith(RESERVED)) return value;
  return withDigits(value, RESERVED + pseudonyms.digits(digits, digits.length - RESERVED.length));
}

function hasSpanishCheckLetter(id: string): boolean {
  const number = Number(digitsOf(id.replace(/^[XYZ]/, (letter) => String("XYZ".indexOf(letter)))));
  return id.endsWith("TRWAGMYFPDXBNJZSQVHLCKE"[number % 23] ?? "");
}

function hasChineseCheckDigit(id: string): boolean {
  return [...id].reduce((sum, character) => (sum * 2 + (character === "X" ? 10 : Number(character))) % 11, 0) === 1;
}

/** Ids that can be told from other numbers with no label beside them. */
const FORMS: { form: RegExp; check?: (id: string) => boolean }[] = [
  // United States: Social Security and taxpayer numbers.
  { form: /\d{3}-\d\d-\d{4}|(?<!\d )\d{3} \d\d \d{4}(?! \d)/ },
  // United Kingdom: National Insurance.
  { form: /[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]/ },
  // Brazil: CPF.
  { form: /\d{3}\.\d{3}\.\d{3}-\d\d/ },
  // Spain: DNI and NIE.
  { form: /(?:[XYZ]-?|\d)\d{7}-?[A-Z]/, check: hasSpanishCheckLetter },
  // China: resident identity card.
  { form: /[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]/, check: hasChineseCheckDigit },
];

export const nationalIds: Rule = patternRule(
  new RegExp(`(?<![\\w#]|\\w-|\\d\\.)(?:${FORMS.map(({ form }) => `(${form.source})`).join("|")})(?!\\w|-\\w)`, "g"),
  (value, pseudonyms, [, ...groups]) =>
    FORMS[groups.indexOf(value)]?.check?.(value) === false ? undefined : idPseudonym(value, pseudonyms),
);
