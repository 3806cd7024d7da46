/** What a text shows of its purpose, and whether one text quotes another. */

/** A quotation may be shortened, so this much of its start is looked for. */
const QUOTED_CHARS = 48;
/** Words shorter than this turn up in other texts by chance. */
export const DISTINCT_CHARS = 12;
/** Of a long prompt, this much of each end is searched. */
const SEARCHED_CHARS = 16_000;

/** Letters and digits alone, between spaces, so that JSON escapes, markup and letter case hide no quotation. */
export function plainWords(text: string): string {
  const ends =
    text.length > 2 * SEARCHED_CHARS ? `${text.slice(0, SEARCHED_CHARS)} ${text.slice(-SEARCHED_CHARS)}` : text;
  const unescaped = ends.replace(/\\+(?:u([\da-f]{4})|[nrt])/gi, (_, code?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : " ",
  );
  return ` ${unescaped.toLowerCase()} `.replace(/[^\p{L}\p{N}]+/gu, " ");
}

/** What stands for `text` in the plain words of a text that quotes it. Empty if it has no words. */
export function quotationOf(text: string): string {
  const words = plainWords(text.slice(0, 4 * QUOTED_CHARS));
  const bare = words.trim();
  // Scripts that have no spaces give a quotation no edges.
  if (bare.length >= DISTINCT_CHARS || /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(bare)) {
    return bare.slice(0, QUOTED_CHARS);
  }
  return bare && words;
}

/** `words` are plain words. */
export function quotes(words: string, text: string): boolean {
  const quotation = quotationOf(text);
  return quotation !== "" && words.includes(quotation);
}

export const isData = (text: string): boolean => /^\s*(?:```json\s*)?(?:\{\s*["}]|\[\s*["{[\]])/.test(text);

/** A label, a title or JSON, where an answer to a person is a sentence. */
export function isVerdict(text: string): boolean {
  const bare = text.trim();
  if (!bare || isData(bare)) return bare !== "";
  return (
    bare.length <= 60 &&
    bare.split(/\s+/).length <= 8 &&
    !/[.!?…。！？:)\p{Extended_Pictographic}]/u.test(bare.slice(-2))
  );
}

const CHORE =
  /\b(?:title|headline|summar(?:y|i[sz]\w*)|condense|classif\w+|categori[sz]\w+|moderat\w+|guardrail|router|routing|intent|sentiment|rewrite|rephrase|reformulate|standalone question|follow-?up (?:question|prompt|suggestion)s?|suggest\w* (?:\w+ ){0,3}(?:questions|replies|prompts)|extract\w*|evaluator|grade|jailbreak|prompt injection|o(?:n|ff)[- ]topic|(?<!\b(?:me|us|know|wonder|ask) )whether)\b/i;
const ABOUT_THE_TALK =
  /\b(?:this|the|following|above|user's|assistant's) (?:chat|conversation|transcript|dialog(?:ue)?|exchange|message|text|input|reply|answer|response)\b/i;
const FOR_A_PERSON =
  /\byou are an? (?:[\w-]+ ){0,4}(?:assistant|agent)\b|\b(?:answer|reply to|respond to|help) the (?:user|customer|question)/i;
/** A job with people, such as "You are Acme's support agent." A bare "helpful assistant" opens chores too. */
const HAS_A_JOB =
  /^\s*you are (?!an? (?:(?:helpful|ai) )*(?:assistant|agent))(?:[\w'’-]+,? ){1,6}(?:assistant|agent|bot|chatbot|advis[eo]r|representative)\b[^.!\n]*/i;
const INSTRUCTION_CHARS = 200;

export const givesJob = (prompt: string): boolean => HAS_A_JOB.test(prompt.slice(0, INSTRUCTION_CHARS));
export const isAboutTheTalk = (prompt: string): boolean => ABOUT_THE_TALK.test(prompt.slice(0, INSTRUCTION_CHARS));

/** Whether a prompt opens by asking for work on the conversation. It knows English only, so it never decides alone. */
export function asksForChore(prompt: string): boolean {
  const opening = prompt.slice(0, INSTRUCTION_CHARS);
  // An agent's duties may include a summary, or staying on topic.
  const job = HAS_A_JOB.exec(opening)?.[0];
  if (job && !CHORE.test(job)) return CHORE.test(opening) && isAboutTheTalk(opening);
  return CHORE.test(opening) || (ABOUT_THE_TALK.test(opening) && !FOR_A_PERSON.test(opening));
}
