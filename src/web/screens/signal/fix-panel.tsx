import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Dataset } from "../../../schemas/api/cases.js";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { Snippet } from "../../components/code.js";
import { OutsideLink } from "../../components/links.js";
import { Fact, Panel } from "../../components/page.js";
import { Loaded } from "../../components/states.js";
import { sessionHref } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { count, counted, percent, share } from "../../text/numbers.js";
import { moment, withLocalTimes } from "../../text/times.js";
import { capitalised } from "../../text/words.js";
import { BriefDialog } from "./brief-dialog.js";

const LISTED_CASES = 8;

/** Newest first. Each leads to the session that it was cut from. */
function Cases({ dataset: { signal, cases, sessionKeys, withdrawn } }: { dataset: Dataset }): VNode {
  const [all, setAll] = useState(false);
  const entries = [
    ...withdrawn.map(({ id, name, reason }) => ({ id, name, note: `Withdrawn: ${reason}` })),
    ...cases
      .map(({ id, name, source }) => ({ id, name, note: source?.kind === "boundary" ? "Boundary case" : "" }))
      .reverse(),
  ];
  return (
    <details>
      <summary>
        {counted(cases.length, "regression case")}
        {withdrawn.length > 0 && `, ${count(withdrawn.length)} withdrawn`}
      </summary>
      <ul class="cases sub">
        {entries.slice(0, all ? undefined : LISTED_CASES).map(({ id, name, note }) => {
          const key = sessionKeys[id];
          return (
            <li key={id}>
              <div class="one-line" title={name}>
                {key ? <a href={sessionHref(key, { signal })}>{name}</a> : name}
              </div>
              {note}
            </li>
          );
        })}
      </ul>
      {!all && entries.length > LISTED_CASES && (
        <button type="button" class="link" onClick={() => setAll(true)}>
          Show all {count(entries.length)}
        </button>
      )}
    </details>
  );
}

export function FixPanel({ signal: { id, resolution, links } }: { signal: SignalDetail }): VNode {
  const [briefing, setBriefing] = useState(false);
  const fix = links.find(({ kind }) => kind === "fix");
  const dataset = useQuery("listCases", { id }, { refreshMs: 0 });
  const { data: comparison } = useQuery("compareSignal", resolution && { id });
  return (
    <Panel title="Fix and cases">
      <dl class="facts">
        <Fact name="Resolved">{resolution ? moment(resolution.at) : <span class="muted">Not yet</span>}</Fact>
        <Fact name="In release">{resolution?.release}</Fact>
        <Fact name="To stay below">{resolution?.below && percent(resolution.below)}</Fact>
        <Fact name="Fix">{fix && <OutsideLink url={fix.url} />}</Fact>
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
        {(data) =>
          data.cases.length + data.withdrawn.length ? (
            <div class="stack">
              <Cases dataset={data} />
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
