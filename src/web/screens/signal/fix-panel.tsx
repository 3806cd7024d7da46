import { ExternalLink } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { Snippet } from "../../components/code.js";
import { Fact, Panel } from "../../components/page.js";
import { Loaded } from "../../components/states.js";
import { useQuery } from "../../state/api.js";
import { counted, percent, share } from "../../text/numbers.js";
import { moment, withLocalTimes } from "../../text/times.js";
import { capitalised } from "../../text/words.js";
import { BriefDialog } from "./brief-dialog.js";

const LISTED_CASES = 5;

function Link({ url }: { url: string }): VNode {
  if (!/^https?:\/\//i.test(url)) return <code>{url}</code>;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {url.replace(/^https?:\/\//i, "")} <ExternalLink />
    </a>
  );
}

export function FixPanel({ signal: { id, resolution, links } }: { signal: SignalDetail }): VNode {
  const [briefing, setBriefing] = useState(false);
  const dataset = useQuery("listCases", { id }, { refreshMs: 0 });
  const { data: comparison } = useQuery("compareSignal", resolution && { id });
  return (
    <Panel title="Fix and cases">
      <dl class="facts">
        <Fact name="Resolved">{resolution ? moment(resolution.at) : <span class="muted">Not yet</span>}</Fact>
        <Fact name="In release">{resolution?.release}</Fact>
        <Fact name="To stay below">{resolution?.below && percent(resolution.below)}</Fact>
        {links.map(({ kind, url }) => (
          <Fact key={url} name={capitalised(kind)}>
            <Link url={url} />
          </Fact>
        ))}
        <Fact name="Since the fix">
          {comparison && (
            <>
              {capitalised(comparison.verdict)}
              {[comparison.before, comparison.after].map((side) => (
                <div key={side.label} class="sub">
                  {capitalised(withLocalTimes(side.label))}: {share(side)}
                </div>
              ))}
            </>
          )}
        </Fact>
      </dl>
      <Loaded query={dataset} rows={2}>
        {({ cases }) =>
          cases.length ? (
            <div class="stack">
              <details>
                <summary>{counted(cases.length, "regression case")}</summary>
                <ul class="cases sub">
                  {cases.slice(-LISTED_CASES).map((one) => (
                    <li key={one.id} class="one-line" title={one.name}>
                      {one.name}
                    </li>
                  ))}
                  {cases.length > LISTED_CASES && <li>and {counted(cases.length - LISTED_CASES, "earlier one")}</li>}
                </ul>
              </details>
              <Snippet text={`signals promote ${id} --pull`} />
            </div>
          ) : (
            <p class="hint">No regression cases yet. Promote turns matched sessions into tests.</p>
          )
        }
      </Loaded>
      <button type="button" class="link" onClick={() => setBriefing(true)}>
        Brief for a coding agent
      </button>
      {briefing && <BriefDialog id={id} onClose={() => setBriefing(false)} />}
    </Panel>
  );
}
