import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { SignalText } from "../../schemas/api/editing.js";
import type { Applied } from "../../schemas/api/signals.js";
import { InputError } from "../../schemas/errors.js";
import { Sentence } from "../components/code.js";
import { Dialog, Form, type ReadField } from "../components/dialog.js";
import { NameField, takeName } from "../components/identity.js";
import { Loaded, Warning } from "../components/states.js";
import { toast } from "../components/toast.js";
import { signalHref, useNavigate } from "../state/address.js";
import { call, reloadAll, useQuery } from "../state/api.js";
import type { KeptDraft } from "./drafts.js";

const CHANGES: Record<Applied["change"], string> = {
  created: "It becomes a live signal, and is evaluated on every new session.",
  "new version": "The detector or the scope has changed, so it gets a new version, whose rate is counted afresh.",
  updated: "The detector stays the same, and so do its verdicts and its baseline.",
  unchanged: "Nothing has changed but comments and layout.",
  conflict: "Saving takes out the lines with a minus, and puts in those with a plus.",
};

interface SaveProps {
  draft: KeptDraft;
  onSaved(): void;
  onClose(): void;
}

/** `file` is read along with `plan`, so a save overrides no more than the person was shown. */
function SaveForm({
  draft,
  plan,
  file,
  onSaved,
  onClose,
}: SaveProps & { plan: Applied; file: SignalText | undefined }): VNode {
  const navigate = useNavigate();
  const { id, change, conflict, backfill } = plan;
  const saved = useRef(plan);
  async function save(field: ReadField): Promise<void> {
    takeName(field);
    const basedOn = (conflict && file?.revision) ?? draft.editing?.revision;
    const wantsBackfill = backfill !== "started" || field("backfill") !== undefined;
    const request = { yaml: draft.yaml, editing: draft.editing?.id, basedOn, backfill: wantsBackfill };
    saved.current = await call("saveSignalFile", request);
    if (saved.current.conflict) {
      reloadAll();
      throw new InputError("Someone has changed it just now. Look at the difference, and choose again.");
    }
    if (!wantsBackfill) saved.current.backfill = undefined;
    onSaved();
    toast(`Saved ${id}`);
  }
  const onDone = (): void =>
    navigate(signalHref(id, { backfill: saved.current.backfill === "offered" ? "ask" : undefined }));
  // The next screen offers the backfill, and needs no command for it.
  const warnings = plan.warnings.filter((warning) => !warning.includes("`signals backfill"));
  return (
    <Form
      submit={conflict ? "Save mine over theirs" : "Save"}
      danger={Boolean(conflict)}
      onSubmit={save}
      onDone={onDone}
      onCancel={onClose}
    >
      {conflict && (
        <Warning>
          Someone has changed this signal since you began. <Sentence text={conflict.reason} />
        </Warning>
      )}
      <p>{CHANGES[change]}</p>
      {conflict && <pre class="difference">{conflict.difference}</pre>}
      {backfill === "started" && (
        <label class="check">
          <input type="checkbox" name="backfill" defaultChecked />
          Also run it on the stored sessions, which never pages
        </label>
      )}
      {backfill === "offered" && <p>Next you can run it on the stored sessions, once you have seen the cost.</p>}
      {warnings.map((warning) => (
        <Warning key={warning}>
          <Sentence text={warning} />
        </Warning>
      ))}
      {file?.hadFile && (
        <p class="hint">
          It also has a file. To bring that up to date, run <code>signals pull {id}</code>.
        </p>
      )}
      <NameField />
    </Form>
  );
}

export function SaveDialog(props: SaveProps): VNode {
  const { yaml, editing } = props.draft;
  const file = useQuery("getSignalFile", editing ? { id: editing.id } : null, { refreshMs: 0 });
  const asked = { yaml, editing: editing?.id, basedOn: editing?.revision };
  const checked = useQuery("checkSignalFile", asked, { refreshMs: 0 });
  // A first name reloads the check during the save, which then finds the id taken. The form must stay to see it through.
  const plan = useRef<Applied | undefined>(undefined);
  plan.current = checked.data?.plan ?? plan.current;
  return (
    <Dialog title="Save this signal" onClose={props.onClose}>
      <Loaded query={checked} rows={3}>
        {({ problems: [problem] }) =>
          plan.current ? (
            <SaveForm {...props} plan={plan.current} file={file.data} />
          ) : (
            <Warning>
              It cannot be saved yet. Line {problem?.line}: <span class="keep-lines">{problem?.message}</span>
            </Warning>
          )
        }
      </Loaded>
    </Dialog>
  );
}
