import type { Rule } from "./edits.js";

export const EMAIL_DOMAIN = "redacted.example";

// Accented Latin, Greek and Cyrillic letters count. Scripts without spaces do not, or a sentence would be an address.
const LETTER = "A-Za-z\\u00c0-\\u00d6\\u00d8-\\u00f6\\u00f8-\\u052f";
// A model that writes Markdown may put a backslash before each underscore.
const AROUND_AT = new RegExp(
  `(?<=([${LETTER}\\d_](?:[${LETTER}\\d_.%+-]|\\\\{1,2}(?=_)|(?<=[${LETTER}])'(?=[${LETTER}]{2})){0,127}))` +
    `@(?:[${LETTER}\\d-]{1,63}\\.){1,8}[${LETTER}]{2,24}`,
  "y",
);
const IMAGE_SCALE = /^@\dx\.(?:png|jpe?g|gif|webp|svg|avif)$/i;

/** Starts from each `@`, since a pattern that starts at the name would be tried at every word. */
export const emails: Rule = (text, edits, pseudonyms) => {
  for (let at = text.indexOf("@"); at >= 0; at = text.indexOf("@", at + 1)) {
    AROUND_AT.lastIndex = at;
    const [domain, name] = AROUND_AT.exec(text) ?? [];
    if (!domain || !name || IMAGE_SCALE.test(domain)) continue;
    const address = name + domain;
    const isPseudonym = domain === `@${EMAIL_DOMAIN}`;
    edits.push({
      start: at - name.length,
      end: at + domain.length,
      text: isPseudonym ? address : `${pseudonyms.letters(address.toLowerCase().replaceAll("\\", ""))}@${EMAIL_DOMAIN}`,
    });
  }
};
