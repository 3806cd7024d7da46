/** Editing, previewing and saving one signal, on whichever screen. */
import { Check, Play } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { CopyButton, Sentence } from "../components/code.js";
import { Card } from "../components/page.js";
import { FailureNotice, Warning } from "../components/states.js";
import { useMayWrite } from "../state/access.js";
import { call, useQuery } from "../state/api.js";
import { judgeCost } from "../text/numbers.js";
import { type KeptDraft, keepDraft, useKeptDraft } from "./drafts.js";
import { Editor } from "./editor.js";
import { PreviewCard } from "./preview-card.js";
import { usePreview } from "./previewing.js";
import { SaveDialog } from "./save-dialog.js";

/** The text is checked once typing has paused for this long. */
const PAUSE_MS = 400;

function useAfterPause(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

interface WorkbenchProps {
  /** What the browser keeps the edited text under. It must stay the same while the component lives. */
  draftKey: string;
  /** What shows while the browser keeps nothing. */
  start: KeptDraft;
  /** `start` is itself the kept draft, and cannot be had again from anywhere else. */
  isOnlyCopy?: boolean;
}

export function Workbench({ draftKey, start, isOnlyCopy }: WorkbenchProps): VNode {
  const [kept, keep] = useKeptDraft(draftKey);
  const [hasRoom, setHasRoom] = useState(true);
  const draft = kept ?? start;
  const { yaml, notes } = draft;
  const edit = (text: string): void =>
    setHasRoom(keep(text === start.yaml && !isOnlyCopy ? undefined : { ...draft, yaml: text }));

  const editing = draft.editing?.id;
  const checked = useQuery("checkSignalFile", { yaml: useAfterPause(yaml), editing }, { refreshMs: 0 });
  const { task, result, run, stop } = usePreview(
    draft,
    async () => (await call("checkSignalFile", { yaml, editing })).signal,
  );
  const mayWrite = useMayWrite();
  const [isSaving, setSaving] = useState(false);
  const quote = result?.isQuote && result.yaml === yaml ? result.preview.judge : null;

  const buttons = (
    <div class="button-row">
      {yaml !== start.yaml && (
        <button type="button" class="button" onClick={() => edit(start.yaml)}>
          Discard changes
        </button>
      )}
      <CopyButton text={yaml} />
      <button type="button" class="button" onClick={() => (task.busy ? stop() : run())}>
        <Play />
        {task.busy ? "Stop the preview" : "Preview"}
      </button>
      {mayWrite && (
        <button type="button" class="button primary" onClick={() => setSaving(true)}>
          <Check /> Save
        </button>
      )}
    </div>
  );
  return (
    <div class="workbench">
      <Card title="Definition" aside={buttons}>
        <div class="card-body stack">
          {notes.map((note) => (
            <p key={note} class="notice tone-accent">
              <span>
                <Sentence text={note} />
              </span>
            </p>
          ))}
          <Editor text={yaml} problems={checked.data?.problems} onChange={edit} onRun={run} />
          <FailureNotice failure={task.failure ?? checked.failure} />
          {!hasRoom && <Warning>This browser has no room to keep the draft. Save or copy it before you leave.</Warning>}
          <p class="hint">
            {yaml !== start.yaml && hasRoom && "Not saved yet. This browser keeps your changes. "}Ctrl-Space completes a
            key or a field, and Ctrl-Enter previews.
          </p>
        </div>
      </Card>
      {quote && (
        <Card title="Preview">
          <div class="card-body progress-row">
            <p>A judge costs money. This preview takes {judgeCost(quote)}.</p>
            {mayWrite && (
              <button type="button" class="button primary" onClick={() => run({ mayPay: true })}>
                Ask the judge
              </button>
            )}
          </div>
        </Card>
      )}
      {result && !result.isQuote && <PreviewCard preview={result.preview} outdated={result.yaml !== yaml} />}
      {isSaving && (
        <SaveDialog draft={draft} onSaved={() => keepDraft(draftKey, undefined)} onClose={() => setSaving(false)} />
      )}
    </div>
  );
}
