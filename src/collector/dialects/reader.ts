/** Applies every dialect to a record in one pass over its attributes. */
import type { Config } from "../../schemas/config/index.js";
import { objectOf, textOf } from "../json.js";
import { MAX_NAME_CHARS, MIB } from "../limits.js";
import { Memo } from "../memo.js";
import { type Attributes, plain, structured } from "../otlp/raw.js";
import { CONTENT_FIELDS, type Dialect, type Facts, FIELDS, type Field, type Subject } from "./dialect.js";
import { readEvents, type Score } from "./genai-events.js";
import { LIBRARY_DIALECTS, STANDARD_DIALECT } from "./index.js";

const DIALECTS = [...LIBRARY_DIALECTS, STANDARD_DIALECT];

interface KeyMeaning {
  /** A lower rank wins. */
  fields: { field: Field; rank: number }[];
  /** One bit for each of `DIALECTS` that the key marks. */
  marks: number;
  isContent: boolean;
}

export interface Described {
  dialect: string;
  facts: Facts;
  scores: Map<string, Score>;
}

export class DialectReader {
  readonly #fields = new Map<string, KeyMeaning["fields"]>();
  readonly #meanings = new Memo<KeyMeaning>(2 * MIB);

  constructor({ session, user, release }: Config["attributes"]) {
    const configured: Dialect["keys"] = { sessionId: session, userId: user, release };
    let rank = 0;
    for (const keys of [configured, STANDARD_DIALECT.keys, ...LIBRARY_DIALECTS.map((dialect) => dialect.keys)]) {
      for (const field of FIELDS) {
        for (const key of keys[field] ?? [])
          this.#fields.set(key, [...(this.#fields.get(key) ?? []), { field, rank: rank++ }]);
      }
    }
  }

  meaningOf(key: string): KeyMeaning {
    const known = this.#meanings.get(key);
    if (known) return known;
    const fields = this.#fields.get(key) ?? [];
    const meaning = {
      fields,
      marks: DIALECTS.reduce((bits, dialect, index) => bits | (dialect.marks.test(key) ? 1 << index : 0), 0),
      isContent:
        CONTENT_FIELDS.some((name) => fields.some(({ field }) => field === name)) ||
        DIALECTS.some((dialect) => dialect.content?.test(key)),
    };
    return this.#meanings.set(key, meaning, key.length);
  }

  /** What each span of a resource needs of it, made short once. */
  labelsAmong(resource: Attributes): Attributes {
    const labels = [...resource].filter(([key]) => this.#fields.has(key) && !this.meaningOf(key).isContent);
    return new Map(labels.map(([key, value]) => [key, textOf(plain(value)).slice(0, MAX_NAME_CHARS + 1)]));
  }

  /** Of two values for one key, the span's wins, then its events', then the resource's. */
  describe(span: Subject, resource: Attributes): Described {
    const facts: Facts = {};
    const ranks = new Map<Field, number>();
    let marks = 0;
    const take = (attributes: Attributes): void => {
      for (const [key, value] of attributes) {
        const meaning = this.meaningOf(key);
        marks |= meaning.marks;
        if (value === null || value === "") continue;
        for (const { field, rank } of meaning.fields) {
          if (rank >= (ranks.get(field) ?? Number.POSITIVE_INFINITY)) continue;
          ranks.set(field, rank);
          facts[field] = value;
        }
      }
    };
    take(span.attributes);
    const events = readEvents(span.events);
    for (const event of events.details) {
      take(event.attributes);
      take(new Map(Object.entries(objectOf(structured(event.body)))));
    }
    const spoken = DIALECTS.filter((_, index) => marks & (1 << index));
    take(resource);
    for (const dialect of spoken) dialect.read?.(span, facts);
    if (events.input.length) facts.inputMessages ??= events.input;
    if (events.output.length) facts.outputMessages ??= events.output;
    return { dialect: spoken[0]?.name ?? "none", facts, scores: events.scores };
  }
}
