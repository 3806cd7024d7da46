import { InputError } from "../schemas/errors.js";
import { shortId } from "./queue/wording.js";

const MIN_PREFIX_CHARS = 6;

/** The one item that the user means by its whole id, the start of its id, or its whole name. */
export function pick<Item>(
  items: Item[],
  typed: string,
  noun: string,
  keysOf: (item: Item) => [string, string?],
): Item {
  const start = typed.trim().toLowerCase();
  const found = items.filter((item) => {
    const [id, name] = keysOf(item);
    return id === typed || name === typed || (start.length >= MIN_PREFIX_CHARS && id.startsWith(start));
  });
  const [only] = found;
  if (only && found.length === 1) return only;
  if (!only) {
    const orName = items.some((item) => keysOf(item)[1]) ? "its whole name, or " : "";
    throw new InputError(
      `There is no ${noun} "${typed}". Give ${orName}at least ${MIN_PREFIX_CHARS} characters of its id.`,
    );
  }
  const ids = found.slice(0, 10).map((item) => shortId(keysOf(item)[0]));
  throw new InputError(`More than one ${noun} fits "${typed}". Give one of ${ids.join(", ")}.`);
}
