import { Telescope } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Discovery, FailureGroup } from "../../../schemas/api/discovery.js";
import { Sentence } from "../../components/code.js";
import { Card, PageHead } from "../../components/page.js";
import { SampleRows } from "../../components/sample-rows.js";
import { Empty, Loaded, Warning } from "../../components/states.js";
import { Tabs, WindowPicker } from "../../components/tabs.js";
import { Ago } from "../../components/time.js";
import { Workbench } from "../../editor/workbench.js";
import { hereWith, useParam } from "../../state/address.js";
import { type Query, useQuery } from "../../state/api.js";
import { focusRow, useKeys } from "../../state/keys.js";
import { count, counted } from "../../text/numbers.js";
import { period } from "../../text/times.js";

const GROUPED_BY: Record<FailureGroup["by"], string> = { signature: "Same error", meaning: "Similar meaning" };

function Groups({ groups }: { groups: FailureGroup[] }): VNode | null {
  const wanted = useParam("group");
  const chosen = groups.find(({ id }) => id === wanted) ?? groups[0];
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
        <Workbench
          key={chosen.id}
          draftKey={`group.${chosen.id}`}
          start={{ yaml: chosen.draft.yaml, notes: [], sessions: chosen.sessionKeys }}
        />
        <Card title="Examples" aside={<span class="muted">{counted(chosen.occurrences, "occurrence")} in all</span>}>
          <SampleRows
            label="Examples"
            samples={chosen.examples.map((example) => ({ ...example, summary: example.text }))}
          />
        </Card>
      </div>
    </div>
  );
}

function Findings({
  discovery: { groups, examined, limited, covered, meaning, window },
  isWaiting,
}: {
  discovery: Discovery;
  isWaiting: boolean;
}): VNode {
  return (
    <div class="stack wide">
      {isWaiting && (
        <p class="notice tone-accent" role="status">
          Grouping {counted(meaning.sessions, "low-scored session")} by meaning…
        </p>
      )}
      {!isWaiting && meaning.problem && (
        <Warning>
          <Sentence text={meaning.problem} />
        </Warning>
      )}
      {groups.length ? (
        <Groups groups={groups} />
      ) : (
        <div class="card">
          <Empty icon={Telescope} title={`No uncovered group of ${isWaiting ? "errors" : "failures"} in this window`}>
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

/** The groups of errors come first, so that a slow embedding model holds up only the groups that need it. */
function useDiscovery(
  input: { since: string | undefined; all: boolean } | null,
): Query<Discovery> & { isWaiting: boolean } {
  const options = { refreshMs: 0, slow: true };
  const errors = useQuery("discover", input && { ...input, meaning: false }, options);
  const needsMeaning = !errors.loading && Boolean(errors.data?.meaning.sessions);
  const whole = useQuery("discover", needsMeaning ? input : null, options);
  const isWhole = whole.data !== undefined && !whole.loading;
  return { ...(isWhole ? whole : errors), failure: errors.failure ?? whole.failure, isWaiting: whole.loading };
}

export function DiscoverScreen(): VNode {
  const [since, wanted] = [useParam("since"), useParam("all")];
  const uncovered = useDiscovery(wanted === "true" ? null : { since, all: false });
  // A catch-all such as the starter `tool-error` covers every error, and its causes are still worth seeing.
  const isAllCovered =
    !wanted && !uncovered.isWaiting && uncovered.data?.groups.length === 0 && uncovered.data.covered > 0;
  const all = wanted === "true" || isAllCovered;
  const everything = useDiscovery(all ? { since, all } : null);
  const shown = all ? everything : uncovered;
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
        signal only when you save it.
      </PageHead>
      <Loaded query={shown} rows={8}>
        {(discovery) => <Findings discovery={discovery} isWaiting={shown.isWaiting} />}
      </Loaded>
    </>
  );
}
