/** Checks of the gate's own three files. Loading zod would take longer than all else that the gate does. */
import { InputError } from "../../schemas/errors.js";

/** Gives the value with its defaults filled in, or throws an error that names the path. */
export type Shape<Value> = (value: unknown, path: string) => Value;

function refuse(path: string, wanted: string): never {
  throw new InputError(`${path}: expected ${wanted}`);
}

export const text: Shape<string> = (value, path) => (typeof value === "string" ? value : refuse(path, "text"));
export const number: Shape<number> = (value, path) => (typeof value === "number" ? value : refuse(path, "a number"));
export const flag: Shape<boolean> = (value, path) =>
  typeof value === "boolean" ? value : refuse(path, "true or false");
export const anything: Shape<unknown> = (value) => value;

export const filledText: Shape<string> = (value, path) => text(value, path).trim() || refuse(path, "some words");

/** A real day. A timestamp counts as its day. */
export const day: Shape<string> = (value, path) => {
  const [, year = "", month = "", date = ""] =
    /^(\d{4})[-/](\d\d?)[-/](\d\d?)(?:$|[T ]\d)/.exec(text(value, path).trim()) ?? [];
  const written = `${year}-${month.padStart(2, "0")}-${date.padStart(2, "0")}`;
  return new Date(written).toJSON()?.startsWith(written) ? written : refuse(path, "a date such as 2026-01-31");
};

/** In any letter case, and with spaces or underscores for hyphens. */
export function oneOf<const Choice extends string | number>(choices: readonly Choice[]): Shape<Choice> {
  return (value, path) => {
    const typed = typeof value === "string" ? value.trim().toLowerCase().replace(/[ _]/g, "-") : value;
    return choices.find((choice) => choice === typed) ?? refuse(path, choices.join(" or "));
  };
}

export function orElse<Value, const Fallback>(shape: Shape<Value>, fallback: Fallback): Shape<Value | Fallback> {
  return (value, path) => (value === undefined || value === null ? fallback : shape(value, path));
}

export const optional = <Value>(shape: Shape<Value>): Shape<Value | undefined> => orElse(shape, undefined);

export function list<Item>(item: Shape<Item>): Shape<Item[]> {
  return (value, path) =>
    Array.isArray(value) ? value.map((element, index) => item(element, `${path}[${index}]`)) : refuse(path, "a list");
}

/** Other keys are kept. The value is filled in where it stands, since a queue can hold many thousands of records. */
export function record<Value>(fields: { [Key in keyof Value]: Shape<Value[Key]> }): Shape<Value> {
  const entries = Object.entries<Shape<unknown>>(fields);
  return (value, path) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return refuse(path, "an object");
    const prefix = path + (path.endsWith(":") ? " " : ".");
    for (const [key, shape] of entries) {
      const given: unknown = Reflect.get(value, key);
      const read = shape(given, prefix + key);
      if (read !== given) Reflect.set(value, key, read);
    }
    return value as Value;
  };
}
