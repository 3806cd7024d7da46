import { format, Validator } from "@cfworker/json-schema";
import { LRUCache } from "lru-cache";
import { z } from "zod";

const TypeName = z.enum(["null", "boolean", "object", "array", "number", "integer", "string"]);

/** The validator takes any object as a schema, so a slip in these keywords would pass or fail every value. */
const Keywords: z.ZodType = z.union([
  z.boolean(),
  z.looseObject({
    type: z.union([TypeName, z.array(TypeName)]).optional(),
    required: z.array(z.string()).optional(),
    enum: z.array(z.unknown()).optional(),
    properties: z.lazy(() => z.record(z.string(), Keywords)).optional(),
    items: z.lazy(() => z.union([Keywords, z.array(Keywords)])).optional(),
  }),
]);

const WEB_ADDRESS = /^(?:https?|ftp):\/\/(?:[^\s/]+@)?([^\s/:@]+)(?::\d{2,5})?(?:\/\S*)?$/i;
const DOMAIN = /^(?:[\p{L}\p{M}\d]+(?:-[\p{L}\p{M}\d]+)*\.)+[\p{L}\p{M}]{2,}$/u;
const isStockUrl = format.url;
// The stock check takes exponential time to refuse an address with a long host name. It is kept for numeric hosts.
format.url = (text) => {
  const [, host = ""] = WEB_ADDRESS.exec(text) ?? [];
  return /^[\d.]{7,15}$/.test(host) ? isStockUrl?.(`http://${host}`) === true : DOMAIN.test(host);
};

const validators = new LRUCache<string, Validator>({ max: 200 });

const jsonOf = (value: unknown): string =>
  JSON.stringify(value, (_, item) => (typeof item === "bigint" ? Number(item) : item));

/** A session holds an integer that a double would round as a string of its digits, and that is still an integer. */
function takingLongIntegers(_: string, value: unknown): unknown {
  const types: unknown[] = [Object(value).type].flat();
  const isNumeric = types.some((type) => type === "integer" || type === "number");
  return isNumeric && types.every((type) => type === "integer" || type === "number" || type === "null")
    ? { anyOf: [value, { type: "string", pattern: "^-?[1-9]\\d{15,}$" }] }
    : value;
}

/** `schema` is a CEL map, or the JSON text of one. */
export function validatorOf(schema: unknown): Validator {
  const text = typeof schema === "string" ? schema : jsonOf(schema);
  let validator = validators.get(text);
  if (!validator) {
    if (!Keywords.safeParse(JSON.parse(text)).success)
      throw new Error('this is not a JSON Schema; check "type", "required", "properties" and "items"');
    validator = new Validator(JSON.parse(text, takingLongIntegers), "2020-12");
    validators.set(text, validator);
  }
  return validator;
}

/** Text that holds JSON, such as a model's structured output, conforms if what it holds does. */
export function conforms(value: unknown, schema: unknown): boolean {
  const validator = validatorOf(schema);
  if (typeof value !== "string") return validator.validate(JSON.parse(jsonOf(value))).valid;
  if (validator.validate(value).valid) return true;
  let held: unknown;
  try {
    held = JSON.parse(value);
  } catch {
    return false;
  }
  return validator.validate(held).valid;
}
