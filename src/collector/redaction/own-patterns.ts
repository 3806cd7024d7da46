import { RE2JS } from "re2js";
import type { Rule } from "./edits.js";
import { EMAIL_DOMAIN } from "./emails.js";
import { TOKEN_SOURCE } from "./pseudonyms.js";

const PSEUDONYM = new RegExp(`${TOKEN_SOURCE}|[a-z]{12}@${EMAIL_DOMAIN}`, "g");

/** A pattern from `signals.yaml`. It runs on RE2, so that no pattern can stall the collector. */
export function ownPattern(source: string): Rule {
  const pattern = RE2JS.compile(source);
  const group = Math.min(1, pattern.groupCount());
  return (text, edits, pseudonyms) => {
    if (!pattern.test(text)) return;
    const taken = text.matchAll(PSEUDONYM);
    let next = taken.next().value;
    for (const matcher = pattern.matcher(text); matcher.find(); ) {
      const used = matcher.start(group) < 0 ? 0 : group;
      const [start, end] = [matcher.start(used), matcher.end(used)];
      while (next && next.index + next[0].length <= start) next = taken.next().value;
      if (start === end || (next && next.index < end)) continue;
      edits.push({ start, end, text: pseudonyms.token(text.slice(start, end)) });
    }
  };
}
