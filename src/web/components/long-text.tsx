import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count } from "../text/numbers.js";

/** Each click shows this many times more, so that a prompt of megabytes is never laid out by accident. */
const GROWTH = 25;
const CHARACTERS_PER_LINE = 60;

/** The start of `text`, within `limit` characters and a matching number of lines. */
function opening(text: string, limit: number): string {
  const lines = text.slice(0, limit).split("\n", Math.ceil(limit / CHARACTERS_PER_LINE));
  return lines.join("\n").replace(/\p{Surrogate}$/u, "");
}

/** Users' text, shown as text, and folded when it is long. */
export function LongText({
  text,
  limit = 1500,
  code = false,
}: {
  text: string;
  limit?: number;
  code?: boolean;
}): VNode {
  const [allowed, setAllowed] = useState(limit);
  const start = opening(text, allowed);
  // Folding away less than a line saves nothing.
  const shown = text.length - start.length < CHARACTERS_PER_LINE ? text : start;
  const hidden = text.length - shown.length;
  return (
    <div class="long-text">
      <div class={code ? "code" : "prose"} dir={code ? "ltr" : "auto"}>
        {hidden ? `${shown.trimEnd()}…` : shown}
      </div>
      {(hidden > 0 || allowed > limit) && (
        <button type="button" class="link" onClick={() => setAllowed(hidden ? allowed * GROWTH : limit)}>
          {hidden ? `Show more (${count(hidden)} characters left)` : "Show less"}
        </button>
      )}
    </div>
  );
}
