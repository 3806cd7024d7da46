import { ChevronDown, ChevronUp, Plus } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { SessionVerdict } from "../../../schemas/api/sessions.js";
import type { Session } from "../../../schemas/session.js";
import { Card, PageHead } from "../../components/page.js";
import { FailureNotice, Loaded, Warning } from "../../components/states.js";
import { Tabs } from "../../components/tabs.js";
import { useMayWrite } from "../../state/access.js";
import { backHref, hereWith, screenHref, signalPath, useParam } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { useSignalNames } from "../../state/catalogue.js";
import { useKeys } from "../../state/keys.js";
import { SessionRows } from "../sessions/session-rows.js";
import { Conversation, type Mark } from "./conversation.js";
import { FactsPanel, SignalsPanel } from "./session-panels.js";
import { Timeline } from "./timeline.js";
import { VerdictPanel } from "./verdict-panel.js";

interface ViewProps {
  /** The session's id or key, as in the address. */
  id: string;
  session: Session;
  verdicts: SessionVerdict[];
}

function marksOf(verdict: SessionVerdict | undefined, signalName: string): Map<number, Mark> {
  const steps = verdict?.occurrences.flatMap(({ seq, reason }) => (seq === null ? [] : [{ seq, reason }])) ?? [];
  return new Map(
    steps
      .sort((a, b) => a.seq - b.seq)
      .map(({ seq, reason }) => [seq, { signalName, reason: reason || (verdict?.reason ?? "") }]),
  );
}

function StepMover({ place, total, onMove }: { place: number; total: number; onMove(by: 1 | -1): void }): VNode {
  return (
    <>
      <button type="button" class="icon-button" aria-label="Previous matching step" onClick={() => onMove(-1)}>
        <ChevronUp />
      </button>
      <span class="muted">
        Step {Math.max(0, place) + 1} of {total}
      </span>
      <button type="button" class="icon-button" aria-label="Next matching step" onClick={() => onMove(1)}>
        <ChevronDown />
      </button>
    </>
  );
}

function SessionView({ id, session, verdicts }: ViewProps): VNode {
  const signalId = useParam("signal") ?? verdicts.find(({ status }) => status === "match")?.signalId;
  const verdict = verdicts.find((one) => one.signalId === signalId);
  const names = useSignalNames();
  const signalName = names.get(signalId ?? "") ?? signalId ?? "";
  const marks = useMemo(() => marksOf(verdict, signalName), [verdict, signalName]);
  const seqs = [...marks.keys()];

  const linkedSeq = Number(useParam("step"));
  const [target, setTarget] = useState<{ seq: number }>();
  useEffect(() => {
    const seq = Number.isInteger(linkedSeq) ? linkedSeq : seqs[0];
    setTarget(seq === undefined ? undefined : { seq });
  }, [signalId, linkedSeq, seqs[0]]);
  const place = seqs.indexOf(target?.seq ?? -1);
  function move(direction: 1 | -1): void {
    const seq = seqs.at((place + direction) % seqs.length);
    if (seq !== undefined) setTarget({ seq });
  }
  useKeys({ j: () => move(1), k: () => move(-1) });

  const timeline = useParam("view") === "timeline";
  const tabs = [
    { name: "Conversation", href: hereWith({ view: undefined }), current: !timeline },
    { name: "Timeline", href: hereWith({ view: "timeline" }), current: timeline, count: session.spanCount },
  ];
  const trail = useParam("signal")
    ? [
        { name: "Signals", href: backHref("/") },
        { name: signalName, href: backHref(signalPath(signalId ?? "")) },
      ]
    : [{ name: "Sessions", href: backHref("/sessions") }];
  const create = useMayWrite() && (
    <a class="button" href={screenHref("/new", { from: "session", session: id, step: target?.seq.toString() })}>
      <Plus /> Create a signal
    </a>
  );
  return (
    <>
      <PageHead title={`Session ${session.id}`} trail={trail} actions={create} />
      <div class="columns">
        <div class="stack wide">
          {session.partial && <Warning>This session is partial: a parent span never came, or content was cut.</Warning>}
          <Card title={timeline ? "Span timeline" : "Conversation"} aside={<Tabs label="View" tabs={tabs} joined />}>
            {timeline ? (
              <Timeline id={id} session={session} occurrences={verdict?.occurrences ?? []} />
            ) : (
              <Conversation session={session} marks={marks} target={target} />
            )}
          </Card>
        </div>
        <div class={signalId ? "side sticky split" : "side sticky"}>
          {signalId && (
            <VerdictPanel key={signalId} signalId={signalId} session={id} verdict={verdict} signalName={signalName}>
              {seqs.length > 1 && !timeline && <StepMover place={place} total={seqs.length} onMove={move} />}
            </VerdictPanel>
          )}
          <FactsPanel session={session} />
          <SignalsPanel names={names} verdicts={verdicts} chosenId={signalId} />
        </div>
      </div>
    </>
  );
}

export function SessionScreen({ id }: { id: string }): VNode {
  const session = useQuery("getSession", { id }, { refreshMs: 0 });
  const verdicts = useQuery("getSessionVerdicts", { id }, { refreshMs: 0 });
  // The id may be that of several sessions, or of a trace.
  const isUnclear = !session.data && (session.failure?.status === 400 || session.failure?.status === 404);
  const anyTraffic = { environment: undefined, service: undefined };
  const lookup = useQuery("listSessions", isUnclear ? { id, ...anyTraffic } : null, { refreshMs: 0 });
  const signalId = useParam("signal");
  const others = lookup.data?.sessions.filter(({ sessionKey }) => sessionKey !== id) ?? [];
  if (others.length > 1 || (others[0] && others[0].id !== id)) {
    return (
      <>
        <PageHead title={`Which session is ${id}?`} trail={[{ name: "Sessions", href: backHref("/sessions") }]} />
        <div class="card">
          <SessionRows sessions={others} signalId={signalId} />
        </div>
      </>
    );
  }
  return (
    <>
      {session.data ? (
        <FailureNotice failure={verdicts.failure} />
      ) : (
        <PageHead title="Session" trail={[{ name: "Sessions", href: backHref("/sessions") }]} />
      )}
      <Loaded query={lookup.loading ? { ...session, failure: undefined } : session} rows={10}>
        {(data) => <SessionView id={id} session={data} verdicts={verdicts.data?.verdicts ?? []} />}
      </Loaded>
    </>
  );
}
