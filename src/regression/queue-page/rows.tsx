/** A group with its cases, and a flaky case. */
import type { ComponentChildren, VNode } from "preact";
import { DISPOSITIONS, type DispositionKind, type Group, type QueueCase } from "../../schemas/queue.js";
import { count, counted, percent } from "../../text/figures.js";
import { failuresOf, type Member } from "../queue/coverage.js";
import type { Blocker } from "../queue/gate.js";
import { casesToName, noveltyOf, shortId } from "../queue/wording.js";
import { commands, isLive, queue } from "./data.js";
import { DISPOSITION_WORDS, type Scope } from "./decision-dialog.js";
import { Evidence } from "./evidence.js";
import { Badge, CommandRow, Fold, KeyButton, Paged, Passes, ReviewLine } from "./parts.js";
import type { Reviewing } from "./reviewing.js";
import type { FoundGroup } from "./search.js";

function CaseSummary({ subject, children }: { subject: QueueCase; children: ComponentChildren }): VNode {
  const { name, suite, previous, minPassRate } = subject;
  return (
    <>
      <span class="name">
        {name}
        <small>{suite}</small>
      </span>
      <span class="marks">
        {children}
        {minPassRate !== undefined && <Badge tone="plain">needs {percent(minPassRate)}</Badge>}
        {previous && <Passes {...previous} label="before" />}
        <Passes passes={subject.passes} runs={subject.runs} label="now" />
      </span>
    </>
  );
}

type Ask = (kind: DispositionKind) => void;

const keysFor = (ask: Ask): Record<string, () => void> | undefined =>
  isLive ? Object.fromEntries(DISPOSITIONS.map((kind) => [DISPOSITION_WORDS[kind].key, () => ask(kind)])) : undefined;

function DispositionButtons({ label, ask }: { label: string; ask: Ask }): VNode {
  return (
    <fieldset class="actions" aria-label={label}>
      <small>{label}</small>
      {DISPOSITIONS.map((kind) => (
        <KeyButton key={kind} shortcut={DISPOSITION_WORDS[kind].key} onClick={() => ask(kind)}>
          {DISPOSITION_WORDS[kind].label}
        </KeyButton>
      ))}
    </fieldset>
  );
}

/** Where some cases have a disposition, the commands name the others. */
function DispositionCommands({ group: { signature }, cases }: { group: Group; cases: string[] | undefined }): VNode {
  return (
    <div class="commands">
      {DISPOSITIONS.map((kind) => {
        const { label, hint } = DISPOSITION_WORDS[kind];
        return (
          <CommandRow key={kind} label={label} hint={hint} command={commands.dispose(signature, { kind, cases })} />
        );
      })}
      <CommandRow
        label="Regression, fixed later"
        hint="It may fail through a day."
        command={commands.dispose(signature, { kind: "real-regression", until: "YYYY-MM-DD", cases })}
      />
    </div>
  );
}

const idsOf = (blockers: Blocker[], kind: Blocker["kind"]): Set<string> =>
  new Set(blockers.flatMap((one) => (one.kind === kind ? (one.caseIds ?? []) : [])));

export function GroupCard({
  found,
  isFirst,
  reviewing,
}: {
  found: FoundGroup;
  isFirst: boolean;
  reviewing: Reviewing;
}): VNode {
  const { group, members } = found;
  const blockers = reviewing.blockersOf(group.signature);
  const reviews = reviewing.state.reviews[group.signature] ?? [];
  const [uncovered, due] = [idsOf(blockers, "uncovered"), idsOf(blockers, "regression")];
  const isNew = ({ failures }: Member): boolean => group.state !== "new" && failures[0]?.state === "new";
  const rankOf = (one: Member): number => (uncovered.has(one.id) ? 3 : due.has(one.id) ? 2 : Number(isNew(one)));
  const isFiltered = members.length < group.count;
  const shownIds = members.map(({ id }) => id);
  const scopes: Scope[] = [
    { label: "not covered", caseIds: shownIds.filter((id) => uncovered.has(id)) },
    { label: "found by the search", caseIds: isFiltered ? shownIds : [] },
  ].filter(({ caseIds }) => caseIds.length > 0 && caseIds.length < group.count);
  const askGroup: Ask = (kind) =>
    reviewing.ask({ kind, group, scopes: [...scopes, { label: "in the group", caseIds: group.caseIds }] });

  function caseRow(member: Member, place: number): VNode {
    const { id, subject, failures } = member;
    if (!subject) return <p key={id}>{id}</p>;
    const ask: Ask = (kind) =>
      reviewing.ask({ kind, group, scopes: [{ label: `named ${subject.name}`, caseIds: [id] }] });
    const summary = (
      <CaseSummary subject={subject}>
        {uncovered.has(id) && <Badge tone="bad">not covered</Badge>}
        {due.has(id) && <Badge tone="bad">still fails</Badge>}
        {isNew(member) && <Badge tone="accent">new</Badge>}
        {failures.length > 1 && <Badge tone="warn">{failures.length} answers</Badge>}
      </CaseSummary>
    );
    return (
      <Fold key={id} class="case" summary={summary} startsOpen={isFirst && place === 0} keys={keysFor(ask)}>
        {() => (
          <>
            <Evidence subject={subject} failures={failures} />
            {isLive && group.count > 1 && <DispositionButtons label="This case only" ask={ask} />}
          </>
        )}
      </Fold>
    );
  }

  const summary = (
    <>
      <span class="count">
        {count(members.length)}
        {isFiltered && <small> of {count(group.count)}</small>}
      </span>
      <span class="name">
        <span class="message">{group.message || group.errorClass}</span>
        <small class="kind">
          {[shortId(group.signature), group.assertion, group.errorClass].filter(Boolean).join("  ·  ")}
        </small>
      </span>
      <span class="marks">
        <Badge tone={group.newCases ? "accent" : "plain"}>{noveltyOf(group)}</Badge>
        {blockers.length ? <Badge tone="bad">blocks</Badge> : <Badge tone="good">cleared</Badge>}
      </span>
    </>
  );
  return (
    <Fold class="group" summary={summary} startsOpen={isFirst} keys={keysFor(askGroup)}>
      {() => (
        <>
          {reviews.map((review, index) => (
            <ReviewLine
              key={index}
              kind={review.disposition}
              review={review}
              extra={`for ${counted(review.cases, "case")}${review.until ? `, until ${review.until}` : ""}`}
            />
          ))}
          {blockers
            .filter(({ kind }) => kind !== "undisposed")
            .map(({ kind, why }) => (
              <p key={kind} class="notice bad">
                {why}
              </p>
            ))}
          {isLive ? (
            <DispositionButtons label="This group" ask={askGroup} />
          ) : (
            <DispositionCommands group={group} cases={casesToName(group, [...(uncovered.size ? uncovered : due)])} />
          )}
          <Paged items={members.toSorted((a, b) => rankOf(b) - rankOf(a))} draw={caseRow} />
        </>
      )}
    </Fold>
  );
}

const fallen = new Set(queue.flaky.filter(({ fell }) => fell).map(({ caseId }) => caseId));

export function FlakyRow({ subject, reviewing }: { subject: QueueCase; reviewing: Reviewing }): VNode {
  const { id } = subject;
  const held = reviewing.state.quarantine.find(({ caseId }) => caseId === id);
  const toggle = (): void =>
    held
      ? reviewing.release(id)
      : reviewing.ask({ kind: "quarantine", scopes: [{ label: `named ${subject.name}`, caseIds: [id] }] });
  const summary = (
    <CaseSummary subject={subject}>
      {fallen.has(id) && <Badge tone="warn">fell</Badge>}
      {reviewing.blockersOf(id).length ? (
        <Badge tone="bad">blocks</Badge>
      ) : (
        <Badge tone="good">{held ? "quarantined" : "within its minPassRate"}</Badge>
      )}
    </CaseSummary>
  );
  return (
    <Fold class="case" summary={summary} keys={isLive ? { q: toggle } : undefined}>
      {() => (
        <>
          {held && <ReviewLine kind="quarantined" review={held} />}
          {isLive && (
            <div class="actions">
              <KeyButton shortcut="q" onClick={toggle}>
                {held ? "Take out of quarantine" : "Quarantine"}
              </KeyButton>
            </div>
          )}
          {!isLive && !held && (
            <div class="commands">
              <CommandRow label="Quarantine" hint="Set it aside for now." command={commands.quarantine(id)} />
            </div>
          )}
          <Evidence subject={subject} failures={failuresOf(subject)} />
        </>
      )}
    </Fold>
  );
}
