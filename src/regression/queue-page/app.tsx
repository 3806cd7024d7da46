import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { QueueCase } from "../../schemas/queue.js";
import { counted, utcMinute } from "../../text/figures.js";
import { isLive, queue } from "./data.js";
import { DecisionDialog } from "./decision-dialog.js";
import { Overview } from "./overview.js";
import { Badge, isTyping, Paged } from "./parts.js";
import { type Reviewing, useReviewing } from "./reviewing.js";
import { FlakyRow, GroupCard } from "./rows.js";
import { type FoundGroup, search } from "./search.js";

const MAX_WARNINGS = 50;
const ROWS = ".group > summary, .case > summary";
const KEYS =
  "j and k move, Enter opens, / searches. r, b and a dispose of the group or case in focus, and q quarantines.";

function onKeyDown(event: KeyboardEvent): void {
  if (isTyping(event) || document.querySelector("dialog")) return;
  const rows = [...document.querySelectorAll<HTMLElement>(ROWS)];
  const place = rows.findLastIndex((row) => row.parentElement?.contains(document.activeElement));
  const searchBox = document.querySelector<HTMLElement>("input[type=search]");
  const target = { j: rows[place + 1], k: rows[place - 1], "/": searchBox }[event.key];
  if (!target) return;
  event.preventDefault();
  target.focus();
}

interface SectionProps {
  title: string;
  groups: FoundGroup[];
  flaky: QueueCase[];
  opensFirst: boolean;
  reviewing: Reviewing;
}

function Section({ title, groups, flaky, opensFirst, reviewing }: SectionProps): VNode {
  const failing = new Set(groups.flatMap(({ members }) => members.map(({ id }) => id))).size;
  const card = (found: FoundGroup, index: number): VNode => (
    <GroupCard key={found.group.signature} found={found} isFirst={opensFirst && index === 0} reviewing={reviewing} />
  );
  return (
    <>
      {groups.length > 0 && (
        <section>
          <h2>{`${title}: ${counted(failing, "failure")} in ${counted(groups.length, "group")}`}</h2>
          <Paged items={groups} draw={card} />
        </section>
      )}
      {flaky.length > 0 && (
        <section>
          <h2>{`${title}: ${counted(flaky.length, "flaky case")}`}</h2>
          <div class="flaky">
            <Paged items={flaky} draw={(one) => <FlakyRow key={one.id} subject={one} reviewing={reviewing} />} />
          </div>
        </section>
      )}
    </>
  );
}

function Results({ reviewing }: { reviewing: Reviewing }): VNode {
  const [typed, setTyped] = useState("");
  const { groups, flaky } = useMemo(() => search(typed), [typed]);
  const [blocking, cleared] = [true, false].map((blocks) => ({
    groups: groups.filter(({ group }) => reviewing.blockersOf(group.signature).length > 0 === blocks),
    flaky: flaky.filter(({ id }) => reviewing.blockersOf(id).length > 0 === blocks),
  }));
  return (
    <div class="results">
      {queue.cases.length > 0 && (
        <input
          type="search"
          placeholder="Search groups, cases and evidence"
          aria-label="Search the cases"
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      )}
      {blocking && (
        <Section key={`blocking ${typed}`} title="Blocking" {...blocking} opensFirst reviewing={reviewing} />
      )}
      {cleared && (
        <Section
          key={`cleared ${typed}`}
          title="Cleared"
          {...cleared}
          opensFirst={typed ? !blocking?.groups.length : !isLive && reviewing.state.gate.passed}
          reviewing={reviewing}
        />
      )}
      {groups.length + flaky.length === 0 && (
        <p class="empty">{typed.trim() ? "No case has those words." : "No case to review."}</p>
      )}
    </div>
  );
}

export function App(): VNode {
  const reviewing = useReviewing();
  const { state, question, notes, trouble } = reviewing;
  const { passed, blockers, warnings } = state.gate;
  useEffect(() => {
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
  // A row that was cleared has moved down, and the next one that blocks is at the top.
  useEffect(() => {
    if (isLive && !question && document.activeElement === document.body)
      document.querySelector<HTMLElement>(ROWS)?.focus();
  }, [question, notes]);
  const reports = queue.runs.filter(({ cases }) => cases > 0).length;
  return (
    <main>
      <header>
        <div>
          <h1>Regression queue</h1>
          <small>{`Built ${utcMinute(queue.builtAt)}, from ${counted(reports, "report")}`}</small>
        </div>
        <div role="status">
          <Badge tone={passed ? "good" : "bad"}>
            {passed ? "The gate passes" : `The gate blocks: ${counted(blockers.length, "reason")}`}
          </Badge>
        </div>
        {(trouble || notes.length > 0) && (
          <p class={`notice ${trouble ? "bad" : "accent"}`} role="alert">
            {trouble ?? notes.join(" ")}
          </p>
        )}
      </header>
      <Overview />
      {blockers
        .filter(({ kind }) => kind === "run")
        .map(({ title, why }, index) => (
          <p key={index} class="notice bad">
            <b>{title}. </b>
            {why}
          </p>
        ))}
      {warnings.slice(0, MAX_WARNINGS).map((warning, index) => (
        <p key={index} class="notice warn">
          {warning}
        </p>
      ))}
      <small class="hint">
        {isLive ? KEYS : "To decide by click, run `signals queue review` in your checkout, beside queue.json."}
      </small>
      <Results reviewing={reviewing} />
      {question && (
        <DecisionDialog question={question} send={reviewing.send} onClose={() => reviewing.ask(undefined)} />
      )}
    </main>
  );
}
