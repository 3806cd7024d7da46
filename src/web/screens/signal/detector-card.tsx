import type { VNode } from "preact";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { LongText } from "../../components/long-text.js";
import { Card } from "../../components/page.js";
import { useMayWrite } from "../../state/access.js";
import { dollars } from "../../text/numbers.js";
import { detectorName, samplingName } from "../../text/words.js";
import { backfillHref } from "./backfill.js";

export function DetectorCard({ signal }: { signal: SignalDetail }): VNode {
  const { scope, detector, replay } = signal.file;
  const judge = detector?.judge;
  const budget = judge?.dailyBudgetUsd === undefined ? "" : `, up to ${dollars(judge.dailyBudgetUsd)} a day`;
  const parts: [name: string, text: string | undefined][] = [
    ["Scope", scope ?? "Every session"],
    ["Rule", detector?.rule],
    ["Metric", detector?.metric],
    [`Script ${detector?.script}`, detector?.source],
    [`Rubric for ${judge?.model} (${samplingName(signal.sampling)}${budget})`, judge?.rubric],
    ["A replayed case must also meet", replay.expect],
  ];
  const mayBackfill = useMayWrite() && signal.state !== "ignored";
  return (
    <Card
      title="Detector"
      aside={
        <div class="link-row">
          <span class="muted">{detectorName(signal)}</span>
          {mayBackfill && <a href={backfillHref()}>Backfill</a>}
        </div>
      }
    >
      <div class="card-body stack">
        {!detector && <p>This signal has no detector. It counts only the sessions that people label.</p>}
        {parts.map(
          ([name, text]) =>
            text && (
              <div key={name} class="source">
                <h3>{name}</h3>
                <LongText text={text} code />
              </div>
            ),
        )}
      </div>
    </Card>
  );
}
