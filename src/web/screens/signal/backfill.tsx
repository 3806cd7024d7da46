/** Running a signal's detector on the stored sessions: the question, and the progress. */
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { SECOND_MS } from "../../../schemas/time.js";
import { Dialog, Form } from "../../components/dialog.js";
import { SelectField } from "../../components/fields.js";
import { Loaded } from "../../components/states.js";
import { toast } from "../../components/toast.js";
import { hereWith, useNavigate, useParam } from "../../state/address.js";
import { call, reloadAll, useQuery } from "../../state/api.js";
import { counted, judgeCost, outOf } from "../../text/numbers.js";
import { day } from "../../text/times.js";

const REACHES = [
  ["", "All that is stored"],
  ["7d", "The last week"],
  ["24h", "The last day"],
] as const;

function BackfillDialog({ id, onClose }: { id: string; onClose(): void }): VNode {
  const [since, setSince] = useState<string>();
  const plan = useQuery("startBackfill", { id, since, dryRun: true }, { refreshMs: 0, slow: true });
  async function start(): Promise<void> {
    await call("startBackfill", { id, since });
    toast("The backfill has started");
    reloadAll();
  }
  return (
    <Dialog title="Run it on the stored sessions" onClose={onClose}>
      <Loaded query={plan} rows={3}>
        {({ total, done, from, judge }) => (
          <Form submit="Backfill" onSubmit={start} onDone={onClose} onCancel={onClose}>
            <p class="muted">A backfill gives the signal its history and its baseline. It never pages.</p>
            <SelectField
              label="Sessions"
              name="since"
              defaultValue=""
              options={[...REACHES]}
              onChoose={(age) => setSince(age || undefined)}
            />
            <p>
              It reads {counted(total - done, "session")} since {day(from)}.
              {judge && <strong> The judge takes up to {judgeCost(judge)}.</strong>}
            </p>
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}

/** The address holds the question, so that saving a judge can lead to it. */
export const backfillHref = (): string => hereWith({ backfill: "ask" });

/** `hasGap` says that the screen's figures may lack sessions. Otherwise a backfill changes nothing in view. */
export function Backfill({ id, hasGap }: { id: string; hasGap: boolean }): VNode {
  const navigate = useNavigate();
  const [wasRunning, setWasRunning] = useState(false);
  const run = useQuery("getBackfill", hasGap || wasRunning ? { id } : null, {
    refreshMs: wasRunning ? SECOND_MS : 0,
  }).data;
  const isRunning = run?.state === "running";
  useEffect(() => {
    if (run?.state === "done") reloadAll();
    setWasRunning(isRunning);
  }, [run?.state]);
  return (
    <>
      {isRunning && (
        <div class="notice tone-accent progress-row">
          <span role="status">
            Backfilling{run.total > 0 && `: ${outOf(run.done, run.total)} sessions`}. The figures are not complete yet.
          </span>
          <progress value={run.done} max={run.total || 1} aria-label="Sessions read" />
        </div>
      )}
      {useParam("backfill") && (
        <BackfillDialog id={id} onClose={() => navigate(hereWith({ backfill: undefined }), true)} />
      )}
    </>
  );
}
