import { Scale } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Label, peopleDisagree } from "../../../schemas/api/calibration.js";
import { Answers } from "../../components/labelling.js";
import { PageHead } from "../../components/page.js";
import { Empty, Loaded } from "../../components/states.js";
import { Tabs } from "../../components/tabs.js";
import { useMayWrite } from "../../state/access.js";
import { backHref, calibrateHref, hereWith, sessionHref, signalPath, useParam } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { useSignalNames } from "../../state/catalogue.js";
import { focusRow, useKeys } from "../../state/keys.js";
import { count } from "../../text/numbers.js";
import { VERDICT_NAMES } from "../../text/words.js";

const PAGE = 100;

/** By the `show` of the address. The first four are the cells of the confusion matrix. */
const VIEWS = {
  all: "All",
  falsePositive: "False matches",
  falseNegative: "Misses",
  truePositive: "Right matches",
  trueNegative: "Right rejections",
  contested: "People disagree",
};

const inView = (view: string, label: Label): boolean =>
  view === "contested" ? peopleDisagree(label) : view === "all" || label.cell === view;

function Row({ signalId, label }: { signalId: string; label: Label }): VNode {
  const { sessionId, sessionKey, verdict, cell, draw, answers } = label;
  const tone = cell ? (cell.startsWith("true") ? "good" : "bad") : "plain";
  return (
    <li>
      <div>
        <a class="row-link" href={sessionHref(sessionKey, { signal: signalId })} data-row>
          {sessionId}
        </a>{" "}
        {draw === "random" && <span class="sub">drawn at random</span>}
        <Answers answers={answers} />
        {verdict?.reason && <p class="sub two-lines">The detector: {verdict.reason}</p>}
      </div>
      <div class="row-badges">
        {peopleDisagree(label) && <span class="badge tone-warn">People disagree</span>}
        <span class={`badge tone-${tone}`}>
          Detector: {verdict ? VERDICT_NAMES[verdict.status].toLowerCase() : "no verdict"}
        </span>
      </div>
    </li>
  );
}

function Labels({ id, labels }: { id: string; labels: Label[] }): VNode {
  const wanted = useParam("show") ?? "";
  const view = Object.hasOwn(VIEWS, wanted) ? wanted : "all";
  const [limit, setLimit] = useState(PAGE);
  const shown = labels.filter((label) => inView(view, label));
  const tabs = Object.entries(VIEWS).map(([show, name]) => ({
    name,
    href: hereWith({ show: show === "all" ? undefined : show }),
    current: show === view,
    count: labels.filter((label) => inView(show, label)).length,
  }));
  return (
    <>
      <div class="toolbar">
        <Tabs label="Kind of label" tabs={tabs} />
      </div>
      <div class="card">
        {!shown.length && <Empty icon={Scale} title={labels.length ? "No label of this kind" : "No labels yet"} />}
        <ul class="rows" aria-label="Labels">
          {shown.slice(0, limit).map((label) => (
            <Row key={label.sessionKey} signalId={id} label={label} />
          ))}
        </ul>
        {shown.length > limit && (
          <p class="card-foot">
            <button type="button" class="link" onClick={() => setLimit(limit + PAGE)}>
              Show more ({count(shown.length - limit)} left)
            </button>
          </p>
        )}
      </div>
    </>
  );
}

export function LabelsScreen({ id }: { id: string }): VNode {
  const query = useQuery("listLabels", { id });
  useKeys({ j: () => focusRow(1), k: () => focusRow(-1) });
  const trail = [
    { name: "Signals", href: backHref("/") },
    { name: useSignalNames().get(id) ?? id, href: backHref(signalPath(id)) },
  ];
  const calibrate = useMayWrite() && (
    <a class="button" href={calibrateHref(id)}>
      Label more
    </a>
  );
  return (
    <>
      <PageHead title="Labels" trail={trail} actions={calibrate}>
        Where people disagree, the majority decides, and the newest answer breaks a tie.
      </PageHead>
      <Loaded query={query}>{({ labels }) => <Labels id={id} labels={labels} />}</Loaded>
    </>
  );
}
