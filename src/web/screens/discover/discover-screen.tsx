import { Telescope } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Discovery, FailureGroup } from "../../../schemas/api/discovery.js";
import { Sentence } from "../../components/code.js";
import { Card, PageHead } from "../../components/page.js";
import { Empty, Loaded, Warning } from "../../components/states.js";
import { Tabs, WindowPicker } from "../../components/tabs.js";
import { Ago } from "../../components/time.js";
import { hereWith, useParam } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { focusRow, useKeys } from "../../state/keys.js";
import { count, counted } from "../../text/numbers.js";
import { period } from "../../text/times.js";
import { DraftCard } from "./draft-card.js";
import { SampleRows } from "./sample-rows.js";

const GROUPED_BY: Record<FailureGroup["by"], string> = { signature: "Same error", meaning: "Similar meaning" };

function Groups({ groups }: { groups: FailureGroup[] }): VNode | null {
  const wanted = useParam("group");
  const chosen = groups.find(({ id }) => id === wanted) ?? groups[0];
  const [edits, setEdits] = useState<Record<string, string>>({});
  const detail = useRef<HTMLDivElement>(null);
  useKeys({ j: () => focusRow(1), k: () => focusRow(-1) });
  useEffect(() => {
    // On a phone, or far down a long list, the chosen group's draft is out of sight.
    if (wanted) detail.current?.scrollIntoView({ block: "nearest" });
  }, [wanted]);
  if (!chosen) return null;
  return (
    <div class="columns discover">
      <Card title="Candidates" count={count(groups.length)}>
        <ul class="rows">
          {groups.map((group) => (
            <li key={group.id}>
              <div>
                <a
                  class="row-link two-lines"
                  href={hereWith({ group: group.id })}
                  aria-current={group === chosen || undefined}
                  data-row
                >
                  {group.title}
                </a>
                <div class="sub">
                  {GROUPED_BY[group.by]} · {group.users > 0 && `${counted(group.users, "user")} · `}
                  <Ago at={group.lastSeenAt} />
                </div>
              </div>
              <div class="number nowrap">
                <strong>{count(group.sessions)}</strong>
                <div class="sub">{group.sessions === 1 ? "session" : "sessions"}</div>
              </div>
            </li>
          ))}
        </ul>
      </Card>
      <div class="stack wide" ref={detail}>
        <DraftCard
          key={chosen.id}
          draft={chosen.draft}
          yaml={edits[chosen.id] ?? chosen.draft.yaml}
          onEdit={(yaml) => setEdits({ ...edits, [chosen.id]: yaml })}
        />
        <Card title="Examples" aside={<span class="muted">{counted(chosen.occurrences, "occurrence")} in all</span>}>
          <SampleRows samples={chosen.examples.map((example) => ({ ...example, summary: example.text }))} />
        </Card>
      </div>
    </div>
  );
}

function Findings({
  discovery: { groups, examined, limited, covered, meaning, window },
}: {
  discovery: Discovery;
}): VNode {
  return (
    <div class="stack wide">
      {meaning.problem && (
        <Warning>
          <Sentence text={meaning.problem} />
        </Warning>
      )}
      {groups.length ? (
        <Groups groups={groups} />
      ) : (
        <div class="card">
          <Empty icon={Telescope} title="No uncovered group of failures in this window">
            <p>
              Discovery looks at sessions with an error or a low score, and leaves out what a signal already matches.
            </p>
            {covered > 0 && (
              <a class="button" href={hereWith({ all: "true" })}>
                Group the covered failures too
              </a>
            )}
          </Empty>
        </div>
      )}
      <p class="hint">
        {period(window.from, window.to)} · Read {limited && "the newest "}
        {counted(examined, "session")} with an error or a low score{" "}
        {covered > 0 && ` · ${counted(covered, "failure")} left out, as a signal covers them`}
        {meaning.ungrouped > 0 && ` · ${counted(meaning.ungrouped, "low-scored session")} in no group`}
      </p>
    </div>
  );
}

export function DiscoverScreen(): VNode {
  const [since, wanted] = [useParam("since"), useParam("all")];
  const uncovered = useQuery("discover", wanted === "true" ? null : { since }, { refreshMs: 0, slow: true });
  // A catch-all such as the starter `tool-error` covers every error, and its causes are still worth seeing.
  const isAllCovered = !wanted && uncovered.data?.groups.length === 0 && uncovered.data.covered > 0;
  const all = wanted === "true" || isAllCovered;
  const everything = useQuery("discover", all ? { since, all } : null, { refreshMs: 0, slow: true });
  const tabs = [
    { name: "Uncovered", href: hereWith({ all: "false" }), current: !all },
    { name: "All", href: hereWith({ all: "true" }), current: all },
  ];
  return (
    <>
      <PageHead
        title="Discover"
        actions={
          <>
            <Tabs label="Failures" tabs={tabs} joined />
            <WindowPicker />
          </>
        }
      >
        {isAllCovered && "No group of failures is uncovered, so these are the causes within your signals. "}
        {!isAllCovered && `Failures that look alike${all ? "" : " and that no signal covers"}. `}A draft becomes a
        signal only when you apply it.
      </PageHead>
      <Loaded query={all ? everything : uncovered} rows={8}>
        {(discovery) => <Findings discovery={discovery} />}
      </Loaded>
    </>
  );
}
