/** Work in progress that the browser keeps, so that it outlives a reload and a change of screen. */
import { useState } from "preact/hooks";
import type { z } from "zod";
import { BASE } from "./address.js";

/** Servers behind one proxy share an origin, and so its storage. */
const PREFIX = `signals${BASE}.kept.`;

/** Undefined if nothing is kept, or if it is in a form that this release does not read. */
export function readStored<Value>(key: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.parse(JSON.parse(localStorage.getItem(PREFIX + key) ?? ""));
  } catch {
    return undefined;
  }
}

/** Undefined removes it. Says whether the browser had room. */
export function writeStored(key: string, value: unknown): boolean {
  try {
    if (value === undefined) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export function storedKeys(start: string): string[] {
  return Object.keys(localStorage).flatMap((key) => (key.startsWith(PREFIX + start) ? key.slice(PREFIX.length) : []));
}

/** `key` must stay the same while the component lives. */
export function useStored<Value>(
  key: string,
  schema: z.ZodType<Value>,
): [Value | undefined, (value: Value | undefined) => boolean] {
  const [value, setValue] = useState(() => readStored(key, schema));
  function set(next: Value | undefined): boolean {
    setValue(next);
    return writeStored(key, next);
  }
  return [value, set];
}
