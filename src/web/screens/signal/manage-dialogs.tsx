/** Changes to what a signal is, as against its state: its tags and links, its id, and its end. */
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { SignalText } from "../../../schemas/api/editing.js";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { InputError } from "../../../schemas/errors.js";
import { Dialog, Form, type ReadField } from "../../components/dialog.js";
import { Field, TextField } from "../../components/fields.js";
import { NameField, takeName } from "../../components/identity.js";
import { Loaded, Warning } from "../../components/states.js";
import { toast } from "../../components/toast.js";
import { backHref, signalHref, useNavigate } from "../../state/address.js";
import { call, reloadAll, useQuery } from "../../state/api.js";
import { counted } from "../../text/numbers.js";

interface Props {
  signal: SignalDetail;
  onClose(): void;
}

type Link = SignalText["definition"]["links"][number];

/** The last word of a line is the address, and what stands before it the title. */
function linkOf(line: string): Link {
  const [, title, url = ""] = /^(?:(.*\S)\s+)?(\S+)$/.exec(line) ?? [];
  if (!/^https?:\/\//i.test(url))
    throw new InputError(`"${line}" does not end in an address that starts with https://.`);
  return title ? { title: title.replace(/\s*[:–-]$/, ""), url } : url;
}

const itemsOf = (text: string | undefined, separator: string): string[] =>
  (text ?? "").split(separator).flatMap((item) => item.trim() || []);

function TagsForm({ file, onClose }: { file: SignalText; onClose(): void }): VNode {
  // What the fields show was read once, so a save is measured against that revision.
  const { id, yaml, revision, definition } = useRef(file).current;
  async function save(field: ReadField): Promise<void> {
    takeName(field);
    const document = (await import("yaml")).parseDocument(yaml);
    const lists = { tags: itemsOf(field("tags"), ","), links: itemsOf(field("links"), "\n").map(linkOf) };
    for (const [key, items] of Object.entries(lists)) document.set(key, items);
    const { conflict } = await call("saveSignalFile", { yaml: document.toString(), editing: id, basedOn: revision });
    if (conflict) throw new InputError(`${conflict.reason} Close this dialog, and open it again to see their change.`);
    toast("Saved");
    reloadAll();
  }
  const lines = definition.links.map((link) => (typeof link === "string" ? link : `${link.title} ${link.url}`));
  return (
    <Form submit="Save" onSubmit={save} onDone={onClose} onCancel={onClose}>
      <Field label="Tags" name="tags" defaultValue={definition.tags.join(", ")} hint="Separate them with commas." />
      <TextField
        label="Links"
        name="links"
        rows={4}
        defaultValue={lines.join("\n")}
        placeholder="Runbook https://wiki.example.com/refunds"
        hint="One on each line. A title may stand before the address."
      />
      <NameField />
    </Form>
  );
}

function TagsDialog({ signal: { id }, onClose }: Props): VNode {
  const query = useQuery("getSignalFile", { id }, { refreshMs: 0 });
  return (
    <Dialog title="Tags and links" onClose={onClose}>
      <Loaded query={query} rows={4}>
        {(file) => <TagsForm file={file} onClose={onClose} />}
      </Loaded>
    </Dialog>
  );
}

function RenameDialog({ signal: { id }, onClose }: Props): VNode {
  const navigate = useNavigate();
  const renamed = useRef(id);
  async function rename(field: ReadField): Promise<void> {
    takeName(field);
    renamed.current = (await call("renameSignal", { id, newId: field("newId") ?? "" })).id;
    toast(`Renamed to ${renamed.current}`);
  }
  return (
    <Dialog title="Rename this signal" onClose={onClose}>
      <Form
        submit="Rename"
        onSubmit={rename}
        onDone={() => navigate(signalHref(renamed.current), true)}
        onCancel={onClose}
      >
        <p class="muted">
          It keeps its verdicts, history, labels, cases and links. If it has a file, change the id there too. Its name
          is changed under Edit.
        </p>
        <Field
          label="New id"
          name="newId"
          required
          defaultValue={id}
          autocapitalize="off"
          hint="Lower-case letters, digits, hyphens and underscores."
        />
        <NameField />
      </Form>
    </Dialog>
  );
}

function DeleteDialog({ signal: { id, state }, onClose }: Props): VNode {
  const navigate = useNavigate();
  const lost = useQuery("deleteSignal", { id, dryRun: true }, { refreshMs: 0 }).data;
  async function remove(field: ReadField): Promise<void> {
    if (field("id") !== id) throw new InputError(`Type ${id} to delete it.`);
    await call("deleteSignal", { id });
    toast(`Deleted ${id}`);
  }
  return (
    <Dialog title="Delete this signal" onClose={onClose}>
      <Form submit="Delete" danger onSubmit={remove} onDone={() => navigate(backHref("/"), true)} onCancel={onClose}>
        <Warning>
          This cannot be undone. Its history goes with it
          {lost && `, and so do ${counted(lost.labels, "label")} and ${counted(lost.cases, "case")}`}.
          {state !== "ignored" && " To stop it and keep all that, ignore it instead."}
        </Warning>
        <Field
          label="Its id"
          name="id"
          required
          autofocus
          autocapitalize="off"
          hint={`Type ${id}. If it has a file, delete that too.`}
        />
      </Form>
    </Dialog>
  );
}

export const MANAGE_DIALOGS = { "Tags and links": TagsDialog, Rename: RenameDialog, Delete: DeleteDialog };
