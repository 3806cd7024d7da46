import { Layers } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { DIMENSIONS } from "../../../schemas/api/measures.js";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { sliceName } from "../../../text/figures.js";
import { amount } from "../../../text/metric.js";
import { Card } from "../../components/page.js";
import { RateBar, RateText } from "../../components/rate.js";
import { Empty } from "../../components/states.js";
import { Tabs } from "../../components/tabs.js";
import { hereWith } from "../../state/address.js";
import { count, outOf, percent, share } from "../../text/numbers.js";
import { capitalised, dimensionName } from "../../text/words.js";

const FIRST_ROWS = 8;
const METRIC_ROWS = 30;

const headingOf = (by: string): string =>
  DIMENSIONS.some((name) => name === by) ? capitalised(dimensionName(by)) : by;

function SliceTable({ signal: { slices, by, concentration, unlabelledShare } }: { signal: SignalDetail }): VNode {
  const [all, setAll] = useState(false);
  const standsOut = (key: string | null): boolean => concentration?.by === by && concentration.key === key;
  const shown = slices.filter(({ key }, place) => all || place < FIRST_ROWS || key === null || standsOut(key));
  const most = Math.max(...shown.map(({ rate }) => rate?.high ?? 0));
  return (
    <>
      <table class="table slice-table">
        <thead>
          <tr>
            <th scope="col">{headingOf(by)}</th>
            <td class="col-bar" />
            <th scope="col" class="number">
              Rate (95% interval)
            </th>
            <th scope="col" class="number">
              Matched
            </th>
          </tr>
        </thead>
        <tbody>
          {shown.map(({ key, rate, matched, evaluated }) => (
            <tr key={JSON.stringify(key)} class={standsOut(key) ? "concentrated" : undefined}>
              <th scope="row">
                {key ?? <em>Unlabelled</em>} {standsOut(key) && <span class="badge tone-bad">Concentrated</span>}
                {key === null && unlabelledShare !== null && (
                  <span class="badge tone-plain">{percent(unlabelledShare)} of sessions</span>
                )}
              </th>
              <td class="col-bar">{rate && <RateBar rate={rate} most={most} />}</td>
              <td class="number">
                <RateText rate={rate} />
              </td>
              <td class="number nowrap">{outOf(matched, evaluated)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {shown.length < slices.length && (
        <p class="card-foot">
          <button type="button" class="link" onClick={() => setAll(true)}>
            Show all {count(slices.length)}
          </button>
        </p>
      )}
    </>
  );
}

function MetricSliceTable({ signal: { slices, by, metricUnit } }: { signal: SignalDetail }): VNode {
  return (
    <table class="table slice-table">
      <thead>
        <tr>
          <th scope="col">{headingOf(by)}</th>
          {["Median", "95th percentile", "Sessions"].map((name) => (
            <th key={name} scope="col" class="number">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {slices.slice(0, METRIC_ROWS).map(({ key, metric, evaluated }) => (
          <tr key={JSON.stringify(key)}>
            <th scope="row">{key ?? <em>Unlabelled</em>}</th>
            <td class="number nowrap">{metric ? amount(metric.p50, metricUnit) : "–"}</td>
            <td class="number nowrap">{metric ? amount(metric.p95, metricUnit) : "–"}</td>
            <td class="number">{count(evaluated)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function SlicesCard({ signal }: { signal: SignalDetail }): VNode {
  const { concentration: where, by } = signal;
  const Table = signal.metric ? MetricSliceTable : SliceTable;
  const tabs = signal.dimensions.map((name) => ({
    name: headingOf(name),
    href: hereWith({ by: name }),
    current: name === by,
  }));
  return (
    <Card title="Slices">
      <Tabs label="Slice by" tabs={tabs} />
      {signal.slices.length ? (
        <Table key={by} signal={signal} />
      ) : (
        <Empty icon={Layers} title="Nothing was evaluated in this window" />
      )}
      {where && (
        <p class="card-foot">
          Concentrated in <a href={hereWith({ by: where.by })}>{sliceName(where)}</a>: {share(where)}, against{" "}
          {share(where.rest)} elsewhere.
        </p>
      )}
    </Card>
  );
}
