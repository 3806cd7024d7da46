import type { VNode } from "preact";
import type { AlertState, SentPage } from "../../../schemas/api/alerts.js";
import type { MetricUnit } from "../../../schemas/api/measures.js";
import { amount } from "../../../text/metric.js";
import { Sentence } from "../../components/code.js";
import { Fact, Panel } from "../../components/page.js";
import { Loaded, Warning } from "../../components/states.js";
import { Ago } from "../../components/time.js";
import type { Query } from "../../state/api.js";
import { percent } from "../../text/numbers.js";
import { moment, withLocalTimes } from "../../text/times.js";
import { capitalised } from "../../text/words.js";

const TONES: Record<AlertState["status"], string> = { quiet: "plain", pending: "warn", firing: "bad" };

function LastPage({ page }: { page: SentPage }): VNode {
  return (
    <>
      {page.title.split(":")[0]}, <Ago at={page.at} />
      {page.deliveries.map(({ channel, state, error }) => (
        <div key={channel} class={state === "failed" ? "sub failed" : "sub"}>
          {channel}: {state}
          {state !== "delivered" && error && ` (${error})`}
        </div>
      ))}
    </>
  );
}

interface AlertPanelProps {
  query: Query<AlertState>;
  unit: MetricUnit;
  lastPage: SentPage | undefined;
  /** Undefined for a reader. */
  onAcceptBaseline: (() => void) | undefined;
}

export function AlertPanel({ query, unit, lastPage, onAcceptBaseline }: AlertPanelProps): VNode {
  const status = query.data?.status;
  return (
    <Panel title="Alert" aside={status && <span class={`badge tone-${TONES[status]}`}>{capitalised(status)}</span>}>
      <Loaded query={query} rows={3}>
        {({ sensitivity, policy, channels, blind, mutedUntil, warnings, environments, levels }) => (
          <div class="stack">
            {blind && (
              <Warning>
                Blind since {moment(blind.since)}. {withLocalTimes(blind.reason)}
              </Warning>
            )}
            {warnings.map((warning) => (
              <Warning key={warning}>
                <Sentence text={warning} />
              </Warning>
            ))}
            <dl class="facts">
              <Fact name={sensitivity.phase === "ready" ? "Baseline" : "Rate so far"}>
                {sensitivity.baselineRate !== null &&
                  `${percent(sensitivity.baselineRate)}${levels[0] === undefined ? "" : ` above ${amount(levels[0], unit)}`}`}
              </Fact>
              <Fact name="Fires on">
                A {levels.length ? (1 + policy.shift) / 2 : policy.shift}× rise
                {policy.above !== undefined && `, or above ${percent(policy.above)}`}
              </Fact>
              <Fact name="Watches">{environments.filter(Boolean).join(", ")}</Fact>
              <Fact name="Pages go to">{channels.join(", ") || <span class="muted">No channel</span>}</Fact>
              <Fact name="Muted until">{mutedUntil && moment(mutedUntil)}</Fact>
              <Fact name="Last page">{lastPage && <LastPage page={lastPage} />}</Fact>
            </dl>
            <p class="hint">{sensitivity.note}</p>
            {status === "firing" && onAcceptBaseline && (
              <button type="button" class="link" onClick={onAcceptBaseline}>
                Accept as the new baseline
              </button>
            )}
          </div>
        )}
      </Loaded>
    </Panel>
  );
}
