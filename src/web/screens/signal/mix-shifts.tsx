import type { VNode } from "preact";
import type { MixShift } from "../../../schemas/api/alerts.js";
import { Card } from "../../components/page.js";
import { withLocalTimes } from "../../text/times.js";

/** Says why a rise in the chart paged nobody. */
export function MixShifts({ shifts }: { shifts: MixShift[] }): VNode {
  return (
    <Card title="A change in the mix of traffic">
      <ul class="rows">
        {shifts.map(({ from, note }) => (
          <li key={from}>{withLocalTimes(note)}</li>
        ))}
      </ul>
    </Card>
  );
}
