import { patternRule, type Rule, whenHinted } from "./edits.js";
import { isToken } from "./pseudonyms.js";

/** A word, a number or a size, as in the product code `sk-1002-Blue-XL-cotton-shirt`. */
const READABLE = /^(?:[A-Z]?[a-z]{1,19}|[A-Z]{1,12}|\d{1,8}|[A-Za-z]{1,3}\d{1,5}|\d{1,5}[A-Za-z]{1,3})$/;

/** A key is random, so some piece of it cannot be read. */
const isRandom = (body: string): boolean => body.split(/[-_]/).some((piece) => piece && !READABLE.test(piece));

const vendorKeys = patternRule(
  new RegExp(
    "\\b(sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|xai-|gsk_|hf_|npm_|pypi-|" +
      "pplx-|lsv2_|shpat_|AIza|SG\\.|ya29\\.)([\\w-]{16,4096}(?:\\.[\\w-]{16,4096})?)|\\b(A[KS]IA)([A-Z\\d]{16})\\b",
    "g",
  ),
  (value, pseudonyms, match) => {
    const prefix = (match[1] ?? match[3] ?? "").replace(".", "_");
    return isToken(value) || !isRandom(match[2] ?? value) ? value : prefix + pseudonyms.token(value);
  },
);

const webTokens = patternRule(/(?<![\w-])eyJ[\w-]{8,8192}\.[\w-]{8,65536}\.[\w-]{0,8192}/g, (value, pseudonyms) =>
  pseudonyms.token(value),
);

const authorizations = patternRule(
  /\b([Bb]earer|BEARER|Basic) {1,4}([\w~+/.-]{7,65536}[\w~+/-]={0,2})/g,
  (value, pseudonyms, [, scheme = "", credential = ""]) => {
    const isCredential =
      scheme === "Basic"
        ? /^[ -~]+:[ -~]*$/.test(Buffer.from(credential.slice(0, 400), "base64").toString("latin1"))
        : /\d|[a-z][A-Z]|.{20}/.test(credential);
    return isCredential ? value.slice(0, -credential.length) + pseudonyms.token(credential) : undefined;
  },
);

/** A key that was cut off has no END line, so the match stops at the end of its base64. */
const privateKeys = patternRule(
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\w\s+/=:,]|-(?!-)){0,16384}(?:-----END [A-Z ]{0,40}-----)?/g,
  (value, pseudonyms) => pseudonyms.token(value),
);

const urlPasswords = patternRule(
  /(:\/\/[^\s:/@"'\\]{0,128}:)([^\s/"'\\]{1,256})@/g,
  (_, pseudonyms, [, user = "", password = ""]) => `${user}${pseudonyms.token(password)}@`,
);

const slackWebhooks = patternRule(
  /(hooks\.slack\.com\/services\/)([\w/]{20,200})/g,
  (_, pseudonyms, [, host = "", path = ""]) => host + pseudonyms.token(path),
);

export const secrets: Rule = whenHinted(
  /sk-|k_[lt]|whsec_|gh[pousr]_|_pat_|pat[_-]|xox|xapp-|xai-|gsk_|hf_|npm_|pypi-|pplx-|lsv2_|AIza|SG\.|ya29|A[KS]IA|eyJ|earer |EARER |Basic |-BEGIN|:\/\/|hooks\./,
  [vendorKeys, webTokens, authorizations, privateKeys, urlPasswords, slackWebhooks],
);
