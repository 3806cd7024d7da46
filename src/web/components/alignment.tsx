import type { VNode } from "preact";
import type { Alignment } from "../../schemas/api/calibration.js";
import { labelsHref } from "../state/address.js";
import { count, counted } from "../text/numbers.js";
import { Fact } from "./page.js";
import { RateText } from "./rate.js";

/** How far a detector agrees with people's labels. */
export function AlignmentFigures({ signalId, alignment }: { signalId: string; alignment: Alignment }): VNode {
  const { confusion, random, labels, unscored, contested, calibrated, correctedRate } = alignment;
  const drawn = Object.values(random.confusion).reduce((sum, cell) => sum + cell, 0);
  // Labels that people chose, and hard cases, are no fair sample of the traffic.
  const { precision, recall } = drawn ? random : alignment;
  const rows = [
    ["Match", "truePositive", "falsePositive"],
    ["No match", "falseNegative", "trueNegative"],
  ] as const;
  return (
    <>
      <dl class="facts">
        <Fact name="Corrected rate">
          <RateText rate={correctedRate} />
        </Fact>
        <Fact name="Precision">
          <RateText rate={precision} />
        </Fact>
        <Fact name="Recall">
          <RateText rate={recall} />
        </Fact>
      </dl>
      <table class="confusion" aria-label="The detector against people's labels">
        <thead>
          <tr>
            <th scope="col">Detector</th>
            <th scope="col">Label: match</th>
            <th scope="col">Label: no match</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(([name, ...cells], row) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              {cells.map((cell, column) => (
                <td key={cell} class={confusion[cell] ? (row === column ? "tone-good" : "tone-bad") : "tone-plain"}>
                  <a href={labelsHref(signalId, cell)}>{count(confusion[cell])}</a>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <p class="hint">
        <a href={labelsHref(signalId)}>{counted(labels, "label")}</a> on version {alignment.detectorVersion}
        {unscored > 0 && `, ${count(unscored)} not decided by it`}.{" "}
        {drawn ? `The rates rest on ${counted(drawn, "random draw")}` : "None was drawn at random"}
        {calibrated ? "." : ": too few to trust yet."}{" "}
        {contested > 0 && <a href={labelsHref(signalId, "contested")}>People disagree on {count(contested)}.</a>}
      </p>
    </>
  );
}
