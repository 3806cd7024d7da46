/** Unsaved text. The browser keeps it from the first keystroke until it is saved or discarded. */
import { z } from "zod";
import { readStored, storedKeys, useStored, writeStored } from "../state/stored.js";

export const KeptDraft = z.object({
  yaml: z.string(),
  notes: z.array(z.string()),
  /** The keys of sessions that it should match. */
  sessions: z.array(z.string()),
  /** The signal that it changes, and the revision that it started from. */
  editing: z.object({ id: z.string(), revision: z.string() }).optional(),
});
export type KeptDraft = z.infer<typeof KeptDraft>;

const PREFIX = "draft.";

export const readDraft = (key: string): KeptDraft | undefined => readStored(PREFIX + key, KeptDraft);

export const keepDraft = (key: string, draft: KeptDraft | undefined): boolean => writeStored(PREFIX + key, draft);

export const useKeptDraft = (key: string): ReturnType<typeof useStored<KeptDraft>> =>
  useStored(PREFIX + key, KeptDraft);

export function keptDrafts(): (KeptDraft & { key: string })[] {
  return storedKeys(PREFIX).flatMap((stored) => {
    const key = stored.slice(PREFIX.length);
    const draft = readDraft(key);
    return draft ? { ...draft, key } : [];
  });
}
