import { ChevronDown, ChevronUp, FlaskConical } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { SessionVerdict } from "../../../schemas/api/sessions.js";
import type { Session } from "../../../schemas/session.js";
import { Card, PageHead } from "../../components/page.js";
import { PromoteDialog } from "../../components/promote-dialog.js";
import { FailureNotice, Loaded, Warning } from "../../components/states.js";
import { Tabs } from "../../components/tabs.js";
import { hereWith, screenHref, signalHref, useParam } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { useKeys } from "../../state/keys.js";
import { Conversation, type Mark } from "./conversation.js";
import { FactsPanel, VerdictPanel, VerdictsPanel } from "./session-panels.js";
import { Timeline } from "./timeline.js";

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

function SessionView({ id, session, verdicts }: ViewProps): VNode {
  const signalId = useParam("signal") ?? verdicts.find(({ status }) => status === "match")?.signalId;
  const verdict = verdicts.find((one) => one.signalId === signalId);
  // Only the names are needed, and a window of one second costs the server next to nothing.
  const signals = useQuery("listSignals", { since: "1s" }, { refreshMs: 0 }).data?.signals;
  const nameOf = (wanted: string): string => signals?.find((signal) => signal.id === wanted)?.name ?? wanted;
  const signalName = nameOf(signalId ?? "");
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

  const [promoting, setPromoting] = useState(false);
  const timeline = useParam("view") === "timeline";
  const tabs = [
    { name: "Conversation", href: hereWith({ view: undefined }), current: !timeline },
    { name: "Timeline", href: hereWith({ view: "timeline" }), current: timeline, count: session.spanCount },
  ];
  const trail = [
    { name: "Signals", href: screenHref("/") },
    ...(signalId ? [{ name: signalName, href: signalHref(signalId) }] : []),
  ];
  return (
    <>
      <PageHead title={`Session ${session.id}`} trail={trail} />
      <div class="columns">
        <div class="stack wide">
          {session.partial && <Warning>This session is partial: a parent span never came, or content was cut.</Warning>}
          <Card title={timeline ? "Span timeline" : "Conversation"} aside={<Tabs label="View" tabs={tabs} joined />}>
            {timeline ? (
              <Timeline id={id} occurrences={verdict?.occurrences ?? []} />
            ) : (
              <Conversation session={session} marks={marks} target={target} />
            )}
          </Card>
        </div>
        <div class="side sticky">
          {verdict && (
            <VerdictPanel key={verdict.signalId} session={id} verdict={verdict} signalName={signalName}>
              {verdict.status === "match" && (
                <div class="button-row">
                  <button type="button" class="button" onClick={() => setPromoting(true)}>
                    <FlaskConical />
                    Promote
                  </button>
                  {seqs.length > 1 && !timeline && (
                    <>
                      <button
                        type="button"
                        class="icon-button"
                        aria-label="Previous matching step"
                        onClick={() => move(-1)}
                      >
                        <ChevronUp />
                      </button>
                      <span class="muted">
                        Step {Math.max(0, place) + 1} of {seqs.length}
                      </span>
                      <button type="button" class="icon-button" aria-label="Next matching step" onClick={() => move(1)}>
                        <ChevronDown />
                      </button>
                    </>
                  )}
                </div>
              )}
            </VerdictPanel>
          )}
          <FactsPanel session={session} />
          <VerdictsPanel verdicts={verdicts.filter((other) => other !== verdict)} nameOf={nameOf} />
        </div>
      </div>
      {promoting && signalId && <PromoteDialog signalId={signalId} session={id} onClose={() => setPromoting(false)} />}
    </>
  );
}

export function SessionScreen({ id }: { id: string }): VNode {
  const session = useQuery("getSession", { id }, { refreshMs: 0 });
  const verdicts = useQuery("getSessionVerdicts", { id }, { refreshMs: 0 });
  return (
    <>
      {session.data ? (
        <FailureNotice failure={verdicts.failure} />
      ) : (
        <PageHead title="Session" trail={[{ name: "Signals", href: screenHref("/") }]} />
      )}
      <Loaded query={session} rows={10}>
        {(data) => <SessionView id={id} session={data} verdicts={verdicts.data?.verdicts ?? []} />}
      </Loaded>
    </>
  );
}
