/** A definition as the text of a file, which `read.ts` reads back to the same definition. */
import { isDeepStrictEqual } from "node:util";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { Document, parseDocument } from "yaml";
import { z } from "zod";
import { Session } from "../schemas/session.js";
import { AlertPolicy, type Example, SignalDefinition } from "../schemas/signal.js";
import { SECOND_MS } from "../schemas/time.js";

const STYLE = { lineWidth: 120 };
const PULLED = /^# Pulled from the server at revision ([\da-f]+)\..*\r?\n/m;

/** The revision that `pull` noted in a file. */
export const pulledRevisionOf = (text: string): string | undefined => PULLED.exec(text)?.[1];

export function withPulledRevision(text: string, revision: string): string {
  const line = `# Pulled from the server at revision ${revision}. With this line, apply may replace it.`;
  return line + (text.includes("\r\n") ? "\r\n" : "\n") + text.replace(PULLED, "");
}

/** Leaves out each field that has its default, in the object and in the elements of its lists. */
function withoutDefaults(schema: z.ZodObject, value: object): Record<string, unknown> {
  const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
    const field: z.ZodType | undefined = schema.shape[key];
    if (isDeepStrictEqual(item, field?.safeParse(undefined).data)) return [];
    const list = field instanceof z.ZodDefault ? field.unwrap() : undefined;
    const element = list instanceof z.ZodArray ? list.element : undefined;
    if (!(element instanceof z.ZodObject) || !Array.isArray(item)) return [[key, item]];
    return [[key, item.map((one) => withoutDefaults(element, one))]];
  });
  return Object.fromEntries(entries);
}

export function writtenExample({ match, note, file, session }: Example): object {
  return { match, note: note || undefined, file, session: withoutDefaults(Session, session) };
}

/** The keys that a person would write. The long ones come last. */
export function writtenFields(definition: SignalDefinition): Record<string, unknown> {
  const { examples, alert, ...rest } = definition;
  const policy = withoutDefaults(AlertPolicy, alert);
  return {
    ...withoutDefaults(SignalDefinition, rest),
    ...(Object.keys(policy).length && { alert: policy }),
    ...(examples.length && { examples: examples.map(writtenExample) }),
  };
}

/** It names no other file: a script's text and the example sessions stand in place. */
export function signalText(definition: SignalDefinition): string {
  return new Document(writtenFields(definition), { aliasDuplicateObjects: false }).toString(STYLE);
}

type Side = [name: string, definition: SignalDefinition];

/** A unified diff of what two definitions say, whatever their layout and comments. */
export function differenceOf([oldName, before]: Side, [newName, after]: Side): string {
  const options = { timeout: 2 * SECOND_MS, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(oldName, newName, signalText(before), signalText(after), "", "", options);
  return patch ?? "The two differ too much to show.\n";
}

export type Change = [path: string[], value: unknown];

/** Changes some keys of a file, and keeps its comments and line endings. An undefined value removes its key. */
export function editText(text: string, changes: Change[]): string {
  const document = parseDocument(text.replace(/\r\n?/g, "\n"));
  for (const [path, value] of changes) {
    if (value !== undefined) document.setIn(path, typeof value === "string" ? value : document.createNode(value));
    else if (document.hasIn(path)) document.deleteIn(path);
  }
  const edited = document.toString({ ...STYLE, flowCollectionPadding: false });
  return text.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited;
}
