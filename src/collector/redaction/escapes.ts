import type { Edit } from "./edits.js";

/** JSON escapes, nested up to four deep, and URL escapes of punctuation. Escaped quotes stay: they mark structure. */
const ESCAPE = /\\{1,8}(?:u(?!002[27]|005[Cc])[\da-fA-F]{4}|[nrt/])|%(?:2[0BCFbcf89]|3[ADad]|40)/g;
const LETTER_ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t", "/": "/" };

function decode(sequence: string): string {
  if (sequence.startsWith("%")) return String.fromCharCode(Number.parseInt(sequence.slice(1), 16));
  return LETTER_ESCAPES[sequence.slice(-1)] ?? String.fromCharCode(Number.parseInt(sequence.slice(-4), 16));
}

/**
 * Lets `find` read the text with its escapes decoded, and moves its edits back to the text as written. So `\nbob@…`
 * inside JSON gets the pseudonym of `bob@…`, and the JSON around it stays byte for byte.
 */
export function findThroughEscapes(text: string, find: (decoded: string) => Edit[]): Edit[] {
  if (!text.includes("\\") && !text.includes("%")) return find(text);
  const places: number[] = [];
  const shifts = [0];
  let shift = 0;
  const decoded = text.replace(ESCAPE, (sequence: string, index: number) => {
    places.push(index - shift);
    shift += sequence.length - 1;
    shifts.push(shift);
    return decode(sequence);
  });

  function asWritten(position: number): number {
    let low = 0;
    let high = places.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((places[middle] ?? 0) < position) low = middle + 1;
      else high = middle;
    }
    return position + (shifts[low] ?? 0);
  }

  return find(decoded).map((edit) => {
    const [start, end] = [asWritten(edit.start), asWritten(edit.end)];
    return { start, end, text: edit.text === decoded.slice(edit.start, edit.end) ? text.slice(start, end) : edit.text };
  });
}
