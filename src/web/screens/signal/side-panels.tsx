import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { HistoryEntry, SignalDetail } from "../../../schemas/api/signals.js";
import { AlignmentFigures } from "../../components/alignment.js";
import { Priority } from "../../components/badges.js";
import { OutsideLink, Tags } from "../../components/links.js";
import { Fact, Panel } from "../../components/page.js";
import { Ago } from "../../components/time.js";
import { useMayWrite } from "../../state/access.js";
import { calibrateHref, labelsHref } from "../../state/address.js";
import { count } from "../../text/numbers.js";
import { withLocalTimes } from "../../text/times.js";
import { capitalised } from "../../text/words.js";
import { MANAGE_DIALOGS } from "./manage-dialogs.js";

const RECENT_ENTRIES = 6;

export function DetailsPanel({ signal }: { signal: SignalDetail }): VNode {
  const mayWrite = useMayWrite();
  const [Opened, setOpened] = useState<(typeof MANAGE_DIALOGS)[keyof typeof MANAGE_DIALOGS]>();
  const links = signal.links.filter(({ kind }) => kind !== "fix");
  return (
    <Panel title="Details">
      <dl class="facts">
        <Fact name="Owner">{signal.owner || <span class="muted">No owner</span>}</Fact>
        <Fact name="Priority">
          <Priority priority={signal.priority} />
        </Fact>
        <Fact name="Severity">{capitalised(signal.severity)}</Fact>
        <Fact name="Last seen">
          {signal.lastSeenAt ? <Ago at={signal.lastSeenAt} /> : signal.detectorKind !== "metric" && "Never"}
        </Fact>
        <Fact name="First seen">{signal.firstSeenAt && <Ago at={signal.firstSeenAt} />}</Fact>
        <Fact name="Id">
          <code>{signal.id}</code>
        </Fact>
        <Fact name="Tags">
          {signal.tags.length > 0 && (
            <div class="button-row">
              <Tags tags={signal.tags} />
            </div>
          )}
        </Fact>
        <Fact name="Links">
          {links.length > 0 &&
            links.map((link) => (
              <div key={link.url}>
                <OutsideLink {...link} />
              </div>
            ))}
        </Fact>
      </dl>
      {mayWrite && (
        <div class="link-row">
          {Object.entries(MANAGE_DIALOGS).map(([name, dialog]) => (
            <button key={name} type="button" class="link" onClick={() => setOpened(() => dialog)}>
              {name}
            </button>
          ))}
        </div>
      )}
      {Opened && <Opened signal={signal} onClose={() => setOpened(undefined)} />}
    </Panel>
  );
}

export function AlignmentPanel({ signal: { id, alignment, detectorKind } }: { signal: SignalDetail }): VNode {
  return (
    <Panel
      title={detectorKind === "judge" ? "Judge alignment" : "Alignment"}
      aside={useMayWrite() && <a href={calibrateHref(id)}>Calibrate</a>}
    >
      {alignment?.labels ? (
        <AlignmentFigures signalId={id} alignment={alignment} />
      ) : (
        <p class="hint">No labels yet. Label some sessions to learn how often this detector is right.</p>
      )}
    </Panel>
  );
}

/** A signal with no detector has nothing to align: its labels are its verdicts. */
export function LabelsPanel({ id }: { id: string }): VNode {
  return (
    <Panel title="Labels" aside={<a href={labelsHref(id)}>See them all</a>}>
      <p class="hint">Its matches are the sessions that people label. Choose this signal on any session's screen.</p>
    </Panel>
  );
}

export function HistoryPanel({ history }: { history: HistoryEntry[] }): VNode {
  const [all, setAll] = useState(false);
  const shown = history.slice(all ? 0 : -RECENT_ENTRIES).reverse();
  return (
    <Panel title="History">
      <ol class="history">
        {shown.map(({ at, actor, action, note }, place) => (
          <li key={place} data-action={action}>
            <strong>{capitalised(action)}</strong>{" "}
            <span class="sub">
              by {actor}, <Ago at={at} />
            </span>
            <p class="muted keep-lines">{withLocalTimes(note)}</p>
          </li>
        ))}
      </ol>
      {shown.length < history.length && (
        <button type="button" class="link" onClick={() => setAll(true)}>
          Show all {count(history.length)}
        </button>
      )}
    </Panel>
  );
}
