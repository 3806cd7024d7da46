import { ipv4Pseudonym } from "./ip-addresses.js";
import { idPseudonym } from "./national-ids.js";
import { phonePseudonym } from "./phones.js";
import type { Pseudonyms } from "./pseudonyms.js";

/** What a field's name says of its value. `own` names come from `signals.yaml`. */
export type FieldKind = "own" | "secret" | "id" | "phone" | "ip";

/** These match the end of a name, so `password` covers `db_password` and `newPassword`. */
const BUILT_IN: Record<Exclude<FieldKind, "own">, string> = {
  secret:
    "password passwd passphrase secret api_key secret_key access_key private_key access_token refresh_token " +
    "auth_token api_token session_token id_token cookie cvv cvc security_code",
  id: "ssn social_security social_security_number national_id tax_id passport passport_number passport_no passport_no. aadhaar",
  phone:
    "phone phone_number phone_no phone_no. telephone mobile mobile_number tel tel. fax whatsapp call_me_at call_me_on",
  ip: "ip ip_address ip_addr remote_addr client.address forwarded_for",
};

/** `date_of_birth` also matches `dateOfBirth`, `Date-Of-Birth` and `date of birth`. */
function anySpelling(name: string): string {
  return name
    .trim()
    .split(/[ _-]+|(?<=[a-z])(?=[A-Z])/)
    .map((word) => word.replace(/[^\p{L}\d]/gu, "\\$&"))
    .join("[ _-]?");
}

export interface FieldNames {
  /** Matches any of the names, whatever the letter case, with no regard to what stands around it. */
  source: string;
  kindOf(name: string): FieldKind | undefined;
}

export function createFieldNames(own: string[], withBuiltIn: boolean): FieldNames | undefined {
  const kinds: { kind: FieldKind; spellings: string[]; test(name: string): boolean }[] = [];
  if (own.length) {
    const spellings = own.map(anySpelling);
    const pattern = new RegExp(`(?:^|\\.)(?:${spellings.join("|")})$`, "i");
    kinds.push({ kind: "own", spellings, test: (name) => pattern.test(name) });
  }
  for (const kind of withBuiltIn ? (["secret", "id", "phone", "ip"] as const) : []) {
    const spellings = BUILT_IN[kind].split(" ").map(anySpelling);
    const pattern = new RegExp(`(?:^|[^a-z])(?:${spellings.join("|")})$`, "i");
    kinds.push({ kind, spellings, test: (name) => pattern.test(name.replace(/([a-z])([A-Z])/g, "$1_$2")) });
  }
  if (!kinds.length) return undefined;
  const longestFirst = kinds.flatMap((entry) => entry.spellings).sort((a, b) => b.length - a.length);
  const source = longestFirst.join("|");
  const anyName = new RegExp(`(?:${source})$`, "i");
  return { source, kindOf: (name) => (anyName.test(name) ? kinds.find(({ test }) => test(name))?.kind : undefined) };
}

const WRITTEN_NUMBER = /^[A-Za-z]{0,3}[\d ()+./-]+[A-Za-z]{0,2}$/;

/** The replacement for the value of a named field, or undefined when the value is not what the name suggests. */
export function fieldPseudonym(kind: FieldKind, value: string, pseudonyms: Pseudonyms): string | undefined {
  if (kind === "own" || kind === "secret") return value ? pseudonyms.token(value) : undefined;
  if (kind === "ip") return ipv4Pseudonym(value, pseudonyms);
  if (value.length > 40 || /^\d{4}-\d\d-\d\d$/.test(value)) return undefined;
  if (kind === "phone") return /^[\d ()+./-]+$/.test(value) ? phonePseudonym(value, pseudonyms) : undefined;
  return WRITTEN_NUMBER.test(value) ? idPseudonym(value, pseudonyms) : undefined;
}

export const SCHEMA_TYPES = ["string", "number", "integer", "boolean", "array", "object"];
