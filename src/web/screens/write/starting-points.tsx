import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { InputError } from "../../../schemas/errors.js";
import { Form, type ReadField } from "../../components/dialog.js";
import { Field, TextField } from "../../components/fields.js";
import { Card } from "../../components/page.js";
import { Loaded } from "../../components/states.js";
import { keepDraft, keptDrafts } from "../../editor/drafts.js";
import { useMayWrite } from "../../state/access.js";
import { editHref, screenHref, signalHref, useNavigate } from "../../state/address.js";
import { call, useQuery } from "../../state/api.js";
import { count } from "../../text/numbers.js";
import { capitalised } from "../../text/words.js";

const draftHref = (key: string): string => screenHref("/new", { from: "draft", key });

function UnsavedDrafts(): VNode | null {
  const [drafts, setDrafts] = useState(keptDrafts);
  function discard(key: string): void {
    keepDraft(key, undefined);
    setDrafts(keptDrafts());
  }
  if (!drafts.length) return null;
  return (
    <Card title="Unsaved in this browser">
      <ul class="rows">
        {drafts.map(({ key, yaml, editing }) => (
          <li key={key}>
            <a class="two-lines" href={editing ? editHref(editing.id) : draftHref(key)}>
              {editing ? `Changes to ${editing.id}` : (/^name: *(.+)/m.exec(yaml)?.[1] ?? "A draft with no name")}
            </a>
            <button type="button" class="link" onClick={() => discard(key)}>
              Discard
            </button>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function FromSentence(): VNode {
  const navigate = useNavigate();
  const key = useRef("");
  async function draft(field: ReadField): Promise<void> {
    const drafted = await call("draftSignal", { sentence: field("sentence"), model: field("model") }, { slow: true });
    key.current = `sentence.${Date.now()}`;
    if (!keepDraft(key.current, drafted)) throw new InputError("This browser has no room for a draft. Discard one.");
  }
  return (
    <Card title="Describe it">
      <div class="card-body">
        <Form submit="Write a draft" onSubmit={draft} onDone={() => navigate(draftHref(key.current))}>
          <TextField
            label="What does the agent do wrong?"
            name="sentence"
            required
            rows={3}
            maxLength={4000}
            placeholder="It promises a refund, but never calls the refund tool."
            hint="The judge's model writes a draft. Nothing is saved until you have looked at it."
          />
          <Field label="Model" name="model" autocapitalize="off" hint="Optional. By default, that of another judge." />
        </Form>
      </div>
    </Card>
  );
}

const OTHER_WAYS: [name: string, about: string, path: string, from?: string][] = [
  ["From a search or a session", "Find the conversations, then choose Create a signal.", "/sessions"],
  ["From a group of failures", "Discover drafts one for each group that no signal covers.", "/discover"],
  ["From scratch", "Write a rule, a script, a judge or a metric.", "/new", "blank"],
];

function BuiltIns(): VNode {
  const query = useQuery("listBuiltIns", {}, { refreshMs: 0 });
  return (
    <Card title="Built-in signals" count={query.data && count(query.data.signals.length)}>
      <Loaded query={query} rows={8}>
        {({ signals }) => (
          <ul class="rows">
            {signals.map(({ id, name, definition, detectorKind, added }) => (
              <li key={id}>
                <div>
                  <a
                    class="row-link"
                    href={added ? signalHref(id) : screenHref("/new", { from: "built-in", name: id })}
                  >
                    {name}
                  </a>
                  <div class="sub two-lines">{definition}</div>
                </div>
                {added && <span class="badge tone-good">Added</span>}
                <span class="badge tone-plain">{capitalised(detectorKind)}</span>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

export function StartingPoints(): VNode {
  return (
    <div class="columns discover">
      <div class="stack wide">
        <UnsavedDrafts />
        {useMayWrite() && <FromSentence />}
        <Card title="Other ways">
          <ul class="rows">
            {OTHER_WAYS.map(([name, about, path, from]) => (
              <li key={name}>
                <div>
                  <a class="row-link" href={screenHref(path, { from })}>
                    {name}
                  </a>
                  <div class="sub">{about}</div>
                </div>
              </li>
            ))}
          </ul>
        </Card>
      </div>
      <BuiltIns />
    </div>
  );
}
