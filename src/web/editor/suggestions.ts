/** What may be typed next in a signal file. The text is mostly unfinished, so it is read by indentation, not parsed. */
import type { RuleFields } from "../../schemas/api/editing.js";
import type { FilterValues } from "../../schemas/api/search.js";
import { type Key, SIGNAL_FILE } from "./signal-keys.js";

export interface Vocabulary extends RuleFields {
  seen: FilterValues | undefined;
}

export interface Suggestion {
  label: string;
  detail?: string;
  /** What is put in, if that is more than the label. */
  apply?: string;
}

export interface Suggestions {
  /** The start of the word, which a choice replaces. */
  typed: string;
  options: Suggestion[];
}

const KEY_LINE = /^( *)(\w+):(?: +(.*))?$/;

const calls = (signatures: string[]): Suggestion[] =>
  signatures.map((signature) => {
    const [label = "", rest] = signature.split("(");
    return { label, detail: `(${rest}`, apply: rest === ")" ? signature : `${label}(` };
  });

const FUNCTIONS = calls([
  "size(list)",
  "has(x.field)",
  "sum(list)",
  "mentioning(phrase, lists)",
  "conforms(value, schema)",
]);
const OF_LISTS = calls(["filter(x, test)", "exists(x, test)", "all(x, test)", "map(x, value)", "size()", "sum()"]);
const OF_TEXT = calls([
  "contains(text)",
  "matches(pattern)",
  "startsWith(text)",
  "endsWith(text)",
  "lowerAscii()",
  "size()",
]);

/** The keys that enclose the end of the text, outermost first, each with what has been written under it. */
function enclosing(before: string): { name: string; value: string }[] {
  const lines = before.split("\n");
  const found: { name: string; value: string }[] = [];
  let depth = Number.POSITIVE_INFINITY;
  for (const [index, line] of [...lines.entries()].reverse()) {
    const isLast = index === lines.length - 1;
    const indent = line.search(/\S|$/);
    if ((!isLast && /^\s*(#|$)/.test(line)) || indent >= depth) continue;
    depth = indent;
    const [, , name, value = ""] = KEY_LINE.exec(line) ?? [];
    if (name) found.unshift({ name, value: [value, ...lines.slice(index + 1)].join("\n") });
  }
  return found;
}

/** The list that a macro's variable runs over. In `toolCalls.filter(t, t.failed).map(u, …` both are tool calls. */
function listOf(variable: string, cel: string, { fields }: Vocabulary): RuleFields["fields"][number] | undefined {
  const binding = [...cel.matchAll(new RegExp(`\\.\\s*\\w+\\(\\s*${variable}\\s*,`, "g"))].at(-1);
  if (!binding) return undefined;
  let head = cel.slice(0, binding.index);
  while (/\([^()]*\)/.test(head)) head = head.replace(/\([^()]*\)/g, "");
  const name = /(\w+)(?:\s*\.\s*filter)*\s*$/.exec(head)?.[1];
  return fields.find((field) => field.name === name);
}

function seenValues(field: string, seen: FilterValues | undefined): string[] | undefined {
  const { environments, services, releases, models, tools, scores } = seen ?? {};
  const byField = { environment: environments, service: services, release: releases, name: tools, scores };
  return new Map(Object.entries({ ...byField, requestModel: models, responseModel: models })).get(field);
}

function celSuggestions(cel: string, vocabulary: Vocabulary): Suggestions {
  const described = (fields: { name: string; type: string }[]): Suggestion[] =>
    fields.map(({ name, type }) => ({ label: name, detail: type.replace("google.protobuf.", "") }));
  const [, compared, start = ""] = /(\w+)\s*(?:[=!]=\s*|\[)["']([^"']*)$/.exec(cel) ?? [];
  if (compared)
    return { typed: start, options: (seenValues(compared, vocabulary.seen) ?? []).map((label) => ({ label })) };
  // A quote at the very start is YAML's.
  const code = cel.replace(/^["']/, "").replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, "_");
  const [, owner, member, typed = ""] = /(?:(\w+|\))(?:\.(\w+))?\.)?(\w*)$/.exec(code) ?? [];
  if (/["']/.test(code) || /^\d/.test(owner ?? typed)) return { typed, options: [] };
  if (!owner) return { typed, options: [...described(vocabulary.fields), ...FUNCTIONS] };
  const element = listOf(owner, code, vocabulary)?.fields;
  if (element && !member) return { typed, options: described(element) };
  const type = (element ?? vocabulary.fields).find(({ name }) => name === (member ?? owner))?.type ?? "";
  if (owner === "scores") return { typed, options: (vocabulary.seen?.scores ?? []).map((label) => ({ label })) };
  if (type === "string") return { typed, options: OF_TEXT };
  return { typed, options: owner === ")" || type.startsWith("list") ? OF_LISTS : [] };
}

/** `before` is the text up to the cursor. */
export function suggest(before: string, vocabulary: Vocabulary): Suggestions {
  const line = before.slice(before.lastIndexOf("\n") + 1);
  const typed = /\w*$/.exec(line)?.[0] ?? "";
  let key: Key | undefined = SIGNAL_FILE;
  for (const { name, value } of enclosing(before)) {
    key = key?.keys?.[name];
    if (key?.isCel) return celSuggestions(value, vocabulary);
  }
  if (key?.values) return { typed, options: key.values.map((label) => ({ label })) };
  const indent = /^( *)\w*$/.exec(line)?.[1];
  const options = Object.entries(indent === undefined ? {} : (key?.keys ?? {})).map(([label, { about, keys }]) => ({
    label,
    detail: about,
    apply: keys ? `${label}:\n${indent}  ` : `${label}: `,
  }));
  return { typed, options };
}
