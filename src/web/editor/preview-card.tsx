import type { VNode } from "preact";
import type { Preview } from "../../schemas/api/changes.js";
import { amount } from "../../text/metric.js";
import { Card, Stat } from "../components/page.js";
import { SampleRows } from "../components/sample-rows.js";
import { Warning } from "../components/states.js";
import { count, counted, judgeCost, outOf, percent, range } from "../text/numbers.js";
import { period } from "../text/times.js";
import { samplingName } from "../text/words.js";

function Samples({ title, samples }: { title: string; samples: Preview["samples"] | undefined }): VNode | null {
  if (!samples?.length) return null;
  return (
    <>
      <h3 class="rows-title">{title}</h3>
      <SampleRows label={title} samples={samples} />
    </>
  );
}

function Figures({ preview }: { preview: Preview }): VNode {
  const { rate, sessions, occurrences, live, chosen, metric, metricUnit } = preview;
  if (metric) {
    return (
      <dl class="stats">
        <Stat name="Median" value={amount(metric.p50, metricUnit)} />
        <Stat name="95th percentile" value={amount(metric.p95, metricUnit)} />
        <Stat name="In scope" value={outOf(sessions.eligible, sessions.seen)} />
      </dl>
    );
  }
  return (
    <dl class="stats">
      <Stat name="Rate" value={rate ? percent(rate.value) : "–"}>
        {rate ? `95% interval ${range(rate)}` : "Nothing evaluated"}
      </Stat>
      <Stat name="Matched" value={outOf(sessions.matched, sessions.evaluated)}>
        {counted(occurrences, "occurrence")}
      </Stat>
      <Stat name="In scope" value={outOf(sessions.eligible, sessions.seen)} />
      {chosen && (
        <Stat name="Of its examples" value={outOf(chosen.sessions.matched, chosen.sessions.seen)}>
          Counted apart
        </Stat>
      )}
      {live && (
        <Stat
          name={`Against live v${live.detectorVersion}`}
          value={`+${count(live.gained.count)} −${count(live.lost.count)}`}
        >
          on {counted(live.compared, "session")}
        </Stat>
      )}
    </dl>
  );
}

export function PreviewCard({ preview, outdated }: { preview: Preview; outdated: boolean }): VNode {
  const { sessions, samples, errors, live, chosen, judge, limited, window, sampling } = preview;
  return (
    <Card title="Preview" aside={outdated && <span class="badge tone-warn">The draft has changed since</span>}>
      <Figures preview={preview} />
      <div class="card-body stack notices">
        {sessions.errors > 0 && (
          <Warning>
            The detector failed on {counted(sessions.errors, "session")}, which the rate leaves out.{" "}
            {errors[0]?.summary}
          </Warning>
        )}
        {sessions.pending > 0 && (
          <Warning>The judge gave no answer for {counted(sessions.pending, "session")}.</Warning>
        )}
      </div>
      <Samples title="Examples that it misses" samples={chosen?.missed} />
      <Samples title="No longer matched" samples={live?.lost.samples} />
      <Samples title="Newly matched" samples={live?.gained.samples} />
      <Samples title={preview.metric ? "Highest" : "Matches"} samples={samples.length ? samples : chosen?.samples} />
      <p class="card-foot">
        {period(window.from, window.to)}
        {limited && ", the newest sessions only"}
        {!preview.metric && " · Matched ÷ evaluated sessions"} · Unsaved detector · {samplingName(sampling)}
        {judge && ` · Judge: ${judgeCost(judge)}`}
      </p>
    </Card>
  );
}
