import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import type { z } from "zod";
import { InputError, messageOf } from "../schemas/errors.js";

type Path = readonly PropertyKey[];

/** A parsed YAML text that can say on which line a value stands. */
export interface YamlFile {
  value: unknown;
  /** An error that names the file, the line and the key. */
  problem(path: Path, cause: string): InputError;
  check<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema>;
}

/** The offset of the deepest key on the path that the document has. */
function offsetOf(document: Document, path: Path): number {
  for (let depth = path.length; depth > 0; depth--) {
    const parent = document.getIn(path.slice(0, depth - 1), true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path[depth - 1])?.key
      : document.getIn(path.slice(0, depth), true);
    if (isNode(node) && node.range) return node.range[0];
  }
  return document.contents?.range?.[0] ?? 0;
}

/** A key with nothing after it is a key that was not set. */
function withoutEmptyKeys(_key: unknown, value: unknown): unknown {
  return value ?? undefined;
}

export function parseYaml(text: string, file: string): YamlFile {
  const lineCounter = new LineCounter();
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), { lineCounter, prettyErrors: false, merge: true });
  const at = (offset: number): string => `${file}:${lineCounter.linePos(offset).line}`;
  const [broken] = [...document.errors, ...document.warnings];
  if (broken) {
    const hint =
      'If the value holds ": ", a bracket or a backslash, or starts with a quote or "!", put all of it in single quotes.';
    const cause = broken.code === "MULTIPLE_DOCS" ? "a file holds one document: remove the ---" : broken.message;
    const isQuoting = /IMPLICIT_KEY|UNEXPECTED_TOKEN|TAG_RESOLVE|BAD_DQ_ESCAPE/.test(broken.code);
    throw new InputError(`${at(broken.pos[0])}: ${cause}.${isQuoting ? ` ${hint}` : ""}`);
  }
  const describe = (path: Path, cause: string): string =>
    `${at(offsetOf(document, path))}: ${path.length ? `${path.map(String).join(".")}: ` : ""}${cause}`;
  const explain = (issue: z.core.$ZodIssue): string[] => {
    if (issue.code === "unrecognized_keys") {
      const help = "unknown key; check its spelling, letter case and indentation";
      return issue.keys.map((key) => describe([...issue.path, key], help));
    }
    const isMissing = issue.code === "invalid_type" && issue.input === undefined && issue.path.length > 0;
    return [describe(issue.path, isMissing ? "this key is required" : issue.message)];
  };
  let value: unknown;
  try {
    value = document.toJS({ reviver: withoutEmptyKeys }) ?? {};
  } catch (error) {
    throw new InputError(describe([], messageOf(error)));
  }
  return {
    value,
    problem: (path, cause) => new InputError(describe(path, cause)),
    check(schema, input) {
      const result = schema.safeParse(input, { reportInput: true });
      if (result.success) return result.data;
      throw new InputError(result.error.issues.flatMap(explain).join("\n"));
    },
  };
}
