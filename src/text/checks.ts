/**
 * What a signature of version 2 keeps. Version 1 removes every number and most quoted text, since they come from the
 * model. Some come from the check instead, or name the kind of fault, and those tell one cause from another.
 */

/** The statuses of HTTP's registry that say that something failed, and those of Cloudflare and Anthropic. */
const STATUS = String.raw`(?<![\w.,$-])(4[01]\d|42\d|431|451|499|50\d|51[01]|52\d)(?![\w%]|[.,]\d)`;
const SUCCESS = String.raw`\b20[0-4]\b(?![.,]\d)`;
const REASON =
  "bad|unauthori[sz]ed|payment req|forbidden|not (?:found|impl)|method|request|conflict|unprocessable|too many|rate|" +
  "internal|service|gateway|overloaded|client|server|status|error|response|from";

/** A bare number may be an amount, so the words around it have to say that it is a status. */
const STATUS_IN_WORDS = [
  String.raw`(?:HTTP\w*(?:/[\d.]+)?|status(?:[ _]?code)?|code|respon(?:ded|se)|returned|replied|answered)(?: with| was| is| of)?(?: an?)?[ :=([]+${STATUS}`,
  `(?:error|failed(?: with)?) ${STATUS}`,
  `${STATUS}[ :-]+(?:${REASON})`,
  String.raw`[([]${STATUS}[)\]]`,
  String.raw`${STATUS} (?:to be|to (?:\w+ )?equal|==|!=|!==) ${SUCCESS}`,
  `${SUCCESS}(?: ==| !=|> but was:|,? (?:but )?got) <?${STATUS}`,
]
  .map((source) => new RegExp(source, "i"))
  .concat(new RegExp(`(?:^|: )${STATUS}(?:$|:| [A-Z{[-])`));

/** These stand where the headline no longer shows them: in quotes, in a JSON body or on a later line. */
const STATUS_OUT_OF_SIGHT = [
  String.raw`^[^'"\n]*(?:Client|Server) error '${STATUS} `,
  String.raw`^[^'"\n{]*\{.*?["'](?:status|status_?[cC]ode|code)["']: ?["']?${STATUS}`,
  String.raw`\nExpected: ${SUCCESS}\nReceived: ${STATUS}`,
].map((source) => new RegExp(source));

const NUMBER = String.raw`[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?`;
const BOUND_WORDS = "(?:less|greater|more|fewer) than(?: or equal to)?|below|above|at (?:least|most)|close to";

/** The first group of each is kept as it is. */
const KEPT = [
  // The limit of a comparison.
  new RegExp(String.raw`(?<=(?:to be|to have a length|\d not) (?:${BOUND_WORDS}) )(${NUMBER})`),
  new RegExp(`(?<=^assert ${NUMBER} [<>]=? )(${NUMBER})`),
  /(?<=\b(?:exit (?:code|status)|[Ee]rrno) )(\d{1,3})\b/,
];
/** A text that a test looks for. Its long numbers are ids, which differ from case to case. */
const NEEDLE = /"[^"]*"|(?<=to match )\/.*\//g;
const SHORT_NUMBER = /(?<![\w.,-])\d{1,3}(?![\w]|[.,-]\d)/g;
/** One name where another was expected, such as that of a tool. */
const EXPECTED_NAME = /^expected (?:\[ )?'[a-z][\w.-]*'(?: \])? to [\w ]+ (?:\[ )?'([a-z][A-Za-z_.-]{0,59})'/;

/** Digits are moved to a private range of Unicode, where no step that removes numbers sees them. */
const HIDDEN_ZERO = 0xe000;
const hide = (text: string): string => text.replace(/\d/g, (digit) => String.fromCharCode(HIDDEN_ZERO + Number(digit)));
const reveal = (text: string): string =>
  text.replace(/[\ue000-\ue009]/g, (digit) => String(digit.charCodeAt(0) - HIDDEN_ZERO));

const firstIn = (text: string, patterns: RegExp[]): string | undefined =>
  patterns.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);

/** Normalises a headline with `plain`, but keeps what belongs to the check. `whole` is the message that it came from. */
export function withCheckShown(headline: string, whole: string, plain: (line: string) => string): string {
  const status = firstIn(headline, STATUS_IN_WORDS) ?? firstIn(whole, STATUS_OUT_OF_SIGHT);
  let text = KEPT.reduce((line, pattern) => line.replace(pattern, hide), headline);
  text = text.replace(NEEDLE, (needle) => needle.replace(SHORT_NUMBER, hide));
  if (status) text = text.replace(new RegExp(String.raw`\b${status}\b`), hide);
  text = reveal(plain(text));
  const name = EXPECTED_NAME.exec(whole)?.[1];
  const notes = [status && !text.includes(status) && `HTTP ${status}`, name && !text.includes(`"${name}"`) && name];
  return [text, ...notes.filter(Boolean).map((note) => `(${note})`)].join(" ");
}

/** Without a key, a check that names an address or a phone number is scrubbed differently in each run. */
const PSEUDONYM = /redacted_[a-z]{12}|[a-z]{12}@redacted\.example|\d{1,3}(?:\.\d{1,3}){3}|(?:\d[ ().-]{0,2}){8,}\d/g;
/** With its limit on the left, a comparison has the measured value where the limit is looked for. */
const LIMIT_FIRST = /^assert [-+.\d_]+ [<>]/;

/** A check as its author wrote it, on one line. `saysAll` if its message could add only values. */
export function checkIn(written: string): { text: string; saysAll: boolean } {
  const text = written.replace(PSEUDONYM, "ID").replace(/\s+/g, " ").trim().toWellFormed();
  return { text, saysAll: LIMIT_FIRST.test(text) };
}
