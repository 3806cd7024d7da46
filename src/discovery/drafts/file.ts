/** What every draft shares: a signal file for a person to review. */
import { Document } from "yaml";
import type { Draft } from "../../schemas/api/editing.js";

const WORDS_IN_ID = 7;

/** CEL reads JSON's string syntax. */
export const quoted = (text: string): string => JSON.stringify(text);

/** An id from the first words of a name. `suffix` tells it from those of similar names. */
export function idFor(name: string, suffix?: string): string {
  const words =
    name
      .normalize("NFKD")
      .replace(/\p{Mark}/gu, "")
      .toLowerCase()
      .match(/[a-z]{2,12}/g) ?? [];
  return [...words.slice(0, WORDS_IN_ID), ...(suffix ? [suffix] : [])].join("-") || "new-signal";
}

export interface DraftFields {
  id: string;
  name: string;
  definition: string;
  scope?: string | undefined;
  detector: object;
}

/** What a draft says, before it has an id that is free. */
export interface Proposal extends Omit<DraftFields, "id">, Partial<Pick<Draft, "notes" | "sessions">> {
  advice: string;
}

export function draftText({ id, name, definition, scope, detector }: DraftFields, advice: string): string {
  const document = new Document({ id, name, definition, scope, detector });
  document.commentBefore = ` A draft. ${advice}`;
  return document.toString({ lineWidth: 0 });
}

/** A judge that has yet to prove itself starts with a budget. */
export const judgeOf = (rubric: string, model?: string): object => ({ judge: { rubric, model, dailyBudgetUsd: 1 } });

export function draftOf({ advice, notes = [], sessions = [], ...fields }: Proposal, takenIds: string[]): Draft {
  let id = idFor(fields.name);
  for (let copy = 2; takenIds.includes(id); copy++) id = idFor(fields.name, String(copy));
  return { id, yaml: draftText({ id, ...fields }, advice), notes, sessions };
}
