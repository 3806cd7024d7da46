import type { JsonObject } from "../../collector/json.js";
import type { LooseScore, Span } from "../otlp.js";

export const FORMAT_NAMES = ["otlp", "chat", "langfuse", "langsmith", "phoenix"] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

export interface ImportOptions {
  format?: FormatName | undefined;
  /** The fields of a transcript, each as a name or a dotted path. */
  messages?: string | undefined;
  id?: string | undefined;
  user?: string | undefined;
  time?: string | undefined;
  release?: string | undefined;
  scores?: string | undefined;
  /** For rows that name none. */
  service?: string | undefined;
  environment?: string | undefined;
  /** When a transcript with no time ended. */
  atMs: number;
}

export type Reader = (row: JsonObject) => (Span | LooseScore)[];

export interface Format {
  name: FormatName;
  /** `row` has its keys folded. */
  fits(row: JsonObject): boolean;
  /** One reader reads one file. It throws `InputError` for a bad row. */
  reader(options: ImportOptions, warn: (warning: string) => void): Reader;
}
