import { Play } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Preview } from "../../../schemas/api/changes.js";
import type { FailureGroup } from "../../../schemas/api/discovery.js";
import { CopyButton } from "../../components/code.js";
import { Card, Stat } from "../../components/page.js";
import { FailureNotice, Warning } from "../../components/states.js";
import { useParam } from "../../state/address.js";
import { call, useTask } from "../../state/api.js";
import { count, counted, outOf, percent, range } from "../../text/numbers.js";
import { period } from "../../text/times.js";
import { samplingName } from "../../text/words.js";
import { SampleRows } from "./sample-rows.js";

const MOST_ROWS = 24;

function PreviewCard({ preview, outdated }: { preview: Preview; outdated: boolean }): VNode {
  const { rate, sessions, occurrences, samples, errors, live, limited, window, sampling } = preview;
  return (
    <Card title="Preview" aside={outdated && <span class="badge tone-warn">The draft has changed since</span>}>
      <dl class="stats">
        <Stat name="Rate" value={rate ? percent(rate.value) : "–"}>
          {rate ? `95% interval ${range(rate)}` : "Nothing evaluated"}
        </Stat>
        <Stat name="Matched" value={outOf(sessions.matched, sessions.evaluated)}>
          {counted(occurrences, "occurrence")}
        </Stat>
        <Stat name="In scope" value={outOf(sessions.eligible, sessions.seen)} />
        {live && (
          <Stat
            name={`Against live v${live.detectorVersion}`}
            value={`+${count(live.gained.count)} −${count(live.lost.count)}`}
          >
            on {counted(live.compared, "session")}
          </Stat>
        )}
      </dl>
      {sessions.errors > 0 && (
        <div class="card-body">
          <Warning>
            The detector failed on {counted(sessions.errors, "session")}. {errors[0]?.summary}
          </Warning>
        </div>
      )}
      <SampleRows samples={samples} />
      <p class="card-foot">
        {period(window.from, window.to)}
        {limited && ", the newest sessions only"} · Matched ÷ evaluated sessions · Unsaved detector ·{" "}
        {samplingName(sampling)}
      </p>
    </Card>
  );
}

interface DraftProps {
  draft: FailureGroup["draft"];
  /** The draft as edited so far. */
  yaml: string;
  onEdit(yaml: string): void;
}

export function DraftCard({ draft, yaml, onEdit }: DraftProps): VNode {
  const since = useParam("since");
  const [result, setResult] = useState<{ yaml: string; preview: Preview }>();
  const task = useTask();
  const preview = (): void =>
    task.run(async () => {
      setResult(undefined);
      setResult({ yaml, preview: await call("previewSignal", { yaml, since }, { slow: true }) });
    });
  const buttons = (
    <div class="button-row">
      {yaml !== draft.yaml && (
        <button type="button" class="button" onClick={() => onEdit(draft.yaml)}>
          Reset
        </button>
      )}
      <CopyButton text={yaml} />
      <button type="button" class="button primary" aria-disabled={task.busy} onClick={preview}>
        <Play />
        {task.busy ? "Running…" : "Preview"}
      </button>
    </div>
  );
  return (
    <>
      <Card title="Draft definition" aside={buttons}>
        <div class="card-body stack">
          <textarea
            class="draft"
            aria-label="Signal file"
            spellcheck={false}
            autocapitalize="off"
            rows={Math.min(MOST_ROWS, yaml.split("\n").length + 2)}
            value={yaml}
            onInput={(event) => onEdit(event.currentTarget.value)}
            onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && preview()}
          />
          <FailureNotice failure={task.failure} />
          <p class="hint">
            Save it as <code>signals/{draft.id}.yaml</code> and run <code>signals apply</code>.
          </p>
        </div>
      </Card>
      {result && <PreviewCard preview={result.preview} outdated={result.yaml !== yaml} />}
    </>
  );
}
