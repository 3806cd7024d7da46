import {
  Archive,
  Bell,
  BellOff,
  Check,
  FlaskConical,
  type LucideIcon,
  Pencil,
  RotateCcw,
  UserPlus,
} from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { StateBadge } from "../../components/badges.js";
import { Sentence } from "../../components/code.js";
import { Funnel } from "../../components/funnel.js";
import { LongText } from "../../components/long-text.js";
import { PageHead, Panel } from "../../components/page.js";
import { PromoteDialog } from "../../components/promote-dialog.js";
import { Loaded, Warning } from "../../components/states.js";
import { useMayWrite } from "../../state/access.js";
import { backHref, editHref, sessionHref, useNavigate, useParam } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { focusRow, useKeys } from "../../state/keys.js";
import { useWindow } from "../../state/window.js";
import { moment } from "../../text/times.js";
import { capitalised } from "../../text/words.js";
import { ActionDialog, type ActionName } from "./action-dialogs.js";
import { AlertPanel } from "./alert-panel.js";
import { Backfill } from "./backfill.js";
import { DetectorCard } from "./detector-card.js";
import { FixPanel } from "./fix-panel.js";
import { MetricCard } from "./metric-card.js";
import { MixShifts } from "./mix-shifts.js";
import { OccurrencesCard } from "./occurrences-card.js";
import { RateCard } from "./rate-card.js";
import { AlignmentPanel, DetailsPanel, HistoryPanel, LabelsPanel } from "./side-panels.js";
import { SlicesCard } from "./slices-card.js";
import { Trouble } from "./trouble.js";

type Opened = ActionName | "promote";

interface Button {
  opens: Opened;
  icon: LucideIcon;
  key?: string;
}

function buttonsFor({ state, mutedUntil }: SignalDetail): Button[] {
  const closed = state === "resolved" || state === "ignored";
  const buttons: Button[] = [
    closed ? { opens: "reopen", icon: RotateCcw, key: "r" } : { opens: "resolve", icon: Check, key: "r" },
    { opens: "promote", icon: FlaskConical, key: "p" },
    { opens: "assign", icon: UserPlus, key: "a" },
    mutedUntil ? { opens: "unmute", icon: Bell, key: "m" } : { opens: "mute", icon: BellOff, key: "m" },
  ];
  return state === "ignored" ? buttons : [...buttons, { opens: "ignore", icon: Archive }];
}

function Signal({ signal }: { signal: SignalDetail }): VNode {
  const { id } = signal;
  const isMetric = signal.detectorKind === "metric";
  const window = useWindow();
  const navigate = useNavigate();
  const alert = useQuery("getAlert", { id, ...window });
  const pages = useQuery("listPages", { signal: id }).data?.pages;
  // The newest match may be on a release from before the fix, so a signal in trouble opens the session of its page.
  const latest = useQuery("listOccurrences", signal.trouble ? null : { id, limit: 1 }).data?.occurrences[0];
  const evidenceKey = signal.trouble?.sessions[0]?.key ?? latest?.sessionKey;
  const evidenceHref = evidenceKey && sessionHref(evidenceKey, { signal: id });
  const [opened, setOpened] = useState<Opened>();
  const close = (): void => setOpened(undefined);
  const mayWrite = useMayWrite();
  const buttons = mayWrite ? buttonsFor(signal) : [];
  useKeys({
    ...Object.fromEntries(buttons.flatMap(({ key, opens }) => (key ? [[key, () => setOpened(opens)]] : []))),
    e: () => evidenceHref && navigate(evidenceHref),
    j: () => focusRow(1),
    k: () => focusRow(-1),
  });
  const actions = buttons.map(({ opens, icon: Icon, key }, place) => (
    <button
      key={place}
      type="button"
      class={place ? "button" : "button primary"}
      aria-keyshortcuts={key}
      onClick={() => setOpened(opens)}
    >
      <Icon />
      {capitalised(opens)}
    </button>
  ));

  return (
    <>
      <PageHead
        title={signal.name}
        trail={[{ name: "Signals", href: backHref("/", window) }]}
        actions={
          <>
            {actions}
            {mayWrite && (
              <a class="button" href={editHref(id)}>
                <Pencil /> Edit
              </a>
            )}
          </>
        }
        badges={
          <>
            <StateBadge state={signal.state} />
            {signal.mutedUntil && <span class="badge tone-plain">Muted until {moment(signal.mutedUntil)}</span>}
          </>
        }
      >
        <LongText text={signal.definition} limit={500} />
      </PageHead>
      <Trouble signal={signal} evidenceHref={evidenceHref} />
      <div class="columns">
        <div class="stack wide">
          <Backfill id={id} hasGap={signal.caveats.length > 0} />
          {[...signal.warnings, ...signal.caveats].map((warning) => (
            <Warning key={warning}>
              <Sentence text={warning} />
            </Warning>
          ))}
          {alert.data?.mixShifts[0] && <MixShifts shifts={alert.data.mixShifts} />}
          {isMetric ? <MetricCard signal={signal} /> : <RateCard signal={signal} alert={alert.data} />}
          <SlicesCard signal={signal} />
          <OccurrencesCard key={JSON.stringify(window)} signal={signal} />
          <DetectorCard signal={signal} />
        </div>
        <div class="side">
          <DetailsPanel signal={signal} />
          <AlertPanel
            query={alert}
            unit={signal.metricUnit}
            lastPage={pages?.[0]}
            onAcceptBaseline={mayWrite ? () => setOpened("baseline") : undefined}
          />
          <Panel title={`From seen to ${isMetric ? "evaluated" : "matched"}`}>
            <Funnel sessions={signal.sessions} isMetric={isMetric} />
          </Panel>
          {signal.detectorKind === "none" ? <LabelsPanel id={id} /> : !isMetric && <AlignmentPanel signal={signal} />}
          <FixPanel signal={signal} />
          <HistoryPanel history={signal.history} />
        </div>
      </div>
      {opened === "promote" && <PromoteDialog signalId={id} onClose={close} />}
      {opened && opened !== "promote" && <ActionDialog name={opened} signal={signal} onClose={close} />}
    </>
  );
}

export function SignalScreen({ id }: { id: string }): VNode {
  const query = useQuery("getSignal", { id, ...useWindow(), by: useParam("by") });
  return (
    <>
      {!query.data && <PageHead title={id} trail={[{ name: "Signals", href: backHref("/") }]} />}
      <Loaded query={query} rows={10}>
        {(signal) => <Signal signal={signal} />}
      </Loaded>
    </>
  );
}
