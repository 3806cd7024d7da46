import type { VNode } from "preact";
import type { Preview } from "../../../schemas/api/changes.js";
import { sessionHref } from "../../state/address.js";

/** Each opens in a new tab, so that an edited draft is not lost. */
export function SampleRows({ samples }: { samples: Preview["samples"] }): VNode {
  return (
    <ul class="rows">
      {samples.map(({ sessionId, sessionKey, summary }, place) => (
        <li key={place}>
          <div>
            <a class="row-link two-lines" href={sessionHref(sessionKey)} target="_blank" rel="noreferrer">
              {summary || "The session matched"}
            </a>
            <div class="sub one-line">{sessionId}</div>
          </div>
        </li>
      ))}
    </ul>
  );
}
