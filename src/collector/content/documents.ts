import type { Json, SharedValue } from "../../schemas/records.js";
import { type Cuts, isObject, numberOf, objectOf, parsed, textOf } from "../json.js";

/** What a retriever or a vector store returned, in any of the usual shapes. */
export function readDocuments(value: Json, cuts: Cuts): NonNullable<SharedValue["documents"]> {
  const whole = parsed(value, cuts);
  const { documents, results, matches, nodes, chunks } = objectOf(whole);
  const list = documents ?? results ?? matches ?? nodes ?? chunks ?? whole;
  return (Array.isArray(list) ? list : [list]).map((item) => {
    const outer = parsed(item, cuts);
    if (!isObject(outer)) return { id: "", score: 0, content: textOf(outer) };
    const document = objectOf(outer.document ?? outer.kwargs ?? outer.node ?? outer);
    const metadata = objectOf(parsed(document.metadata ?? null, cuts));
    return {
      id: textOf(document.id ?? document.id_ ?? metadata.id ?? metadata.source),
      score: numberOf(outer.score ?? document.score) ?? 0,
      content: textOf(
        document.content ?? document.page_content ?? document.pageContent ?? document.text ?? metadata.text,
      ),
    };
  });
}
