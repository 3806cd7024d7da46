import type { RedactionSettings } from "../../schemas/config/privacy.js";
import type { Json } from "../../schemas/records.js";
import { applyEdits, type Edit, type Rule, whenHinted } from "./edits.js";
import { EMAIL_DOMAIN, emails } from "./emails.js";
import { findThroughEscapes } from "./escapes.js";
import { createFieldNames, type FieldKind, fieldPseudonym, SCHEMA_TYPES } from "./fields.js";
import { fieldsInText } from "./fields-in-text.js";
import { ipv4Addresses, ipv6Addresses, VERSION_WORDS } from "./ip-addresses.js";
import { nationalIds } from "./national-ids.js";
import { ownPattern } from "./own-patterns.js";
import { cards, ibans } from "./payments.js";
import { internationalPhones, nationalPhones } from "./phones.js";
import { createPseudonyms, isToken } from "./pseudonyms.js";
import { secrets } from "./secrets.js";

/** Equal values get equal pseudonyms, and redacting twice changes nothing, even under another key. */
export interface Redactor {
  text(text: string): string;
  /** Redacts keys, strings and numbers at any depth. The argument is not changed. */
  json(value: Json): Json;
  /** Like `json`, for a value whose name may mark it as personal, such as an attribute. */
  field(name: string, value: Json): Json;
  userId(id: string): string;
}

const BUILT_IN_RULES: Rule[] = [
  emails,
  secrets,
  whenHinted(
    /\d\d\d[ .\u00a0-]?\d\d[ .\u00a0-]?\d[ .\u00a0-]?\d|\d\d\d\d\d\d|\d\d[ .]\d\d[ .]\d\d|\d\d[ -]?[A-Za-z]{4}[ -]?\d/,
    [ibans, cards, nationalIds, nationalPhones],
  ),
  internationalPhones,
  whenHinted(/\.\d\d?\d?\.\d\d?\d?\./, [ipv4Addresses]),
  whenHinted(/::|:\w{1,4}:\w{1,4}:\w{1,4}:/, [ipv6Addresses]),
];

/** Replacing a value can uncover one that overlapped it. Real text settles in one pass, and the next confirms it. */
const MAX_PASSES = 8;
/** The shortest card number has 14 digits, and no shorter number is personal without a label. */
const SMALLEST_CARD = 1e13;
const VERSION_FIELD = new RegExp(`(?:${VERSION_WORDS})$`, "i");

export function createRedactor(settings: RedactionSettings & { key: string }): Redactor {
  const pseudonyms = createPseudonyms(settings.key);
  const names = createFieldNames(settings.fields, settings.enabled);
  const patterns = [...(settings.enabled ? BUILT_IN_RULES : []), ...settings.patterns.map(ownPattern)];
  const rules = names ? [fieldsInText(names, replaceValue), ...patterns] : patterns;

  function find(content: string, using: Rule[]): Edit[] {
    const edits: Edit[] = [];
    for (const rule of using) rule(content, edits, pseudonyms);
    return edits;
  }

  /** A field that holds just an email address or a key gets the pseudonym that the same value gets in a sentence. */
  function replaceValue(kind: FieldKind, value: string): string | undefined {
    const whole = find(value, patterns).find(({ start, end }) => end - start === value.length);
    const isRecognisable = whole && (isToken(whole.text) || whole.text.endsWith(`@${EMAIL_DOMAIN}`));
    return isRecognisable ? whole.text : fieldPseudonym(kind, value, pseudonyms);
  }

  function text(content: string): string {
    let current = content;
    for (let pass = 0; pass < MAX_PASSES; pass++) {
      const edits = findThroughEscapes(current, (decoded) => find(decoded, rules));
      const next = edits.length ? applyEdits(current, edits) : current;
      if (next === current) break;
      current = next;
    }
    return current;
  }

  function named(kind: FieldKind, value: string): string {
    const redacted = text(replaceValue(kind, value) ?? value);
    // A pattern's pseudonym may look like the field's kind of value where the original did not.
    return replaceValue(kind, redacted) ?? redacted;
  }

  function number(value: number, kind: FieldKind | undefined): Json {
    if (!kind && value < SMALLEST_CARD && !settings.patterns.length) return value;
    const written = String(value);
    const replaced = (kind && replaceValue(kind, written)) ?? text(written);
    return String(Number(replaced)) === replaced ? Number(replaced) : replaced;
  }

  function walk(value: Json, kind: FieldKind | undefined): Json {
    if (typeof value === "string") return kind ? named(kind, value) : text(value);
    if (typeof value === "number") return number(value, kind);
    if (value === null || typeof value === "boolean") return value;
    if (Array.isArray(value)) return value.map((item) => walk(item, kind));
    const isSchema = SCHEMA_TYPES.some((type) => type === value.type);
    const inherited = kind === "own" && !isSchema ? kind : undefined;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [text(name), field(name, item, inherited)]));
  }

  function field(name: string, value: Json, inherited?: FieldKind): Json {
    const kind = inherited ?? names?.kindOf(name);
    if (!kind && typeof value === "string" && VERSION_FIELD.test(name) && /^\d+(?:\.\d+){3}$/.test(value)) return value;
    return walk(value, kind);
  }

  return {
    text,
    json: (value) => walk(value, undefined),
    field: (name, value) => field(name, value),
    userId: (id) => (settings.hashUserIds && id ? pseudonyms.token(id) : text(id)),
  };
}
