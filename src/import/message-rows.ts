/** A table may have a row for each message, in any order. This gathers those rows into transcripts. */
import { type JsonObject, textOf } from "../collector/json.js";
import { MIB } from "../collector/limits.js";
import { InputError } from "../schemas/errors.js";
import { writtenTimeMs } from "../text/written-time.js";
import { valueAt } from "./fields.js";
import type { Item } from "./files.js";
import { USUAL } from "./formats/chat.js";
import type { ImportOptions } from "./formats/format.js";

/** Past this, the conversation that has been silent longest is taken to be over. */
const MAX_HELD_CHARS = 64 * MIB;
const NO_ID = "Its rows are messages that name no conversation, so they count as one. If they are not, use --id.";

interface Gathered {
  line: number | undefined;
  rows: { row: JsonObject; atMs: number | undefined }[];
  chars: number;
}

/** A row's own `id` is the message's. */
const CONVERSATION_IDS = USUAL.id.filter((name) => name !== "id");

function transcriptOf({ line, rows }: Gathered): Item {
  const isTimed = rows.every(({ atMs }) => atMs !== undefined);
  const messages = (isTimed ? rows.toSorted((a, b) => (a.atMs ?? 0) - (b.atMs ?? 0)) : rows).map(({ row }) => row);
  // A field of the conversation, such as its user or its rating, may be on any of its rows.
  const fields = Object.fromEntries(messages.toReversed().flatMap((row) => Object.entries(row).filter(isShared)));
  return { line, row: { ...fields, messages } };
}

const OWN_FIELD = /^(?:id|role|from|speaker|sender|author|content|text|message|value|body|type|name|output|tool.*)$/i;
const isShared = ([key, value]: [string, unknown]): boolean => value !== null && value !== "" && !OWN_FIELD.test(key);

export class MessageRows {
  /** The one that was added to last comes last. */
  readonly #open = new Map<string, Gathered>();
  readonly #closed = new Set<string>();
  #chars = 0;

  constructor(
    private readonly options: ImportOptions,
    private readonly warn: (warning: string) => void,
  ) {}

  #valuesOf(row: JsonObject, flag: "id" | "time", usual: string[]): string[] {
    const named = this.options[flag]?.split(",").map((path) => path.trim());
    const values = (named ?? usual).map((path) => textOf(valueAt(row, path))).filter(Boolean);
    return named ? values : values.slice(0, 1);
  }

  /** Gives the transcripts that it has no more room for. */
  *add(row: JsonObject, { line, list }: Item): Generator<Item> {
    const id = this.#valuesOf(row, "id", CONVERSATION_IDS).join("-");
    if (!id && !list) this.warn(NO_ID);
    const key = id ? `id ${id}` : `list ${list}`;
    if (this.#closed.has(key))
      throw new InputError("The rows of its conversation are too far apart. Sort the file by conversation.");
    const [time] = this.#valuesOf(row, "time", USUAL.time);
    const atMs = time ? writtenTimeMs(time) : undefined;
    const gathered = this.#open.get(key) ?? { line, rows: [], chars: 0 };
    const chars = JSON.stringify(row).length;
    gathered.rows.push({ row, atMs });
    gathered.chars += chars;
    this.#chars += chars;
    this.#open.delete(key);
    this.#open.set(key, gathered);
    yield* this.release(MAX_HELD_CHARS);
  }

  *release(keptChars = 0): Generator<Item> {
    if (this.#chars <= keptChars) return;
    for (const [key, gathered] of this.#open) {
      this.#open.delete(key);
      this.#closed.add(key);
      this.#chars -= gathered.chars;
      yield transcriptOf(gathered);
      if (this.#chars <= keptChars) return;
    }
  }
}
