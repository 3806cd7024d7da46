import type { VNode } from "preact";
import type { Preview } from "../../schemas/api/changes.js";
import { sessionHref } from "../state/address.js";

/** Each opens its session at the step, in a new tab, since a preview may have cost money. */
export function SampleRows({ samples, label }: { samples: Preview["samples"]; label: string }): VNode {
  return (
    <ul class="rows" aria-label={label}>
      {samples.map(({ sessionId, sessionKey, summary, seq }, place) => (
        <li key={place}>
          <div>
            <a
              class="row-link two-lines"
              href={sessionHref(sessionKey, { step: seq?.toString() })}
              target="_blank"
              rel="noreferrer"
            >
              {summary || sessionId}
            </a>
            {summary && <div class="sub one-line">{sessionId}</div>}
          </div>
        </li>
      ))}
    </ul>
  );
}
