import { Scale } from "lucide-preact";
import type { VNode } from "preact";
import { PageHead } from "../../components/page.js";
import { Empty, Loaded } from "../../components/states.js";
import { useMayWrite } from "../../state/access.js";
import { calibrateHref, labelsHref } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { focusRow, useKeys } from "../../state/keys.js";
import { outOf } from "../../text/numbers.js";
import { detectorName } from "../../text/words.js";

export function ChooserScreen(): VNode {
  const query = useQuery("listSignals", { users: false });
  const mayWrite = useMayWrite();
  useKeys({ j: () => focusRow(1), k: () => focusRow(-1) });
  return (
    <>
      <PageHead title="Calibrate">
        Label sessions without seeing the detector's answer, to learn how often it is right and to correct its rate.
      </PageHead>
      <div class="card">
        <Loaded query={query}>
          {({ signals }) => {
            const judgesFirst = signals
              .filter(({ state, detectorKind }) => state !== "ignored" && !["none", "metric"].includes(detectorKind))
              .sort((a, b) => Number(b.detectorKind === "judge") - Number(a.detectorKind === "judge"));
            if (!judgesFirst.length) return <Empty icon={Scale} title="There is no signal to calibrate yet" />;
            return (
              <ul class="rows">
                {judgesFirst.map((signal) => (
                  <li key={signal.id}>
                    <div>
                      <a class="row-link" href={mayWrite ? calibrateHref(signal.id) : labelsHref(signal.id)} data-row>
                        {signal.name}
                      </a>
                      <div class="sub one-line">{signal.definition}</div>
                    </div>
                    <div class="number nowrap">
                      {detectorName(signal)}
                      <div class="sub">{outOf(signal.sessions.matched, signal.sessions.evaluated)} matched</div>
                    </div>
                  </li>
                ))}
              </ul>
            );
          }}
        </Loaded>
      </div>
    </>
  );
}
