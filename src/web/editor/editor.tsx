import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Problem } from "../../schemas/api/editing.js";
import { Sentence } from "../components/code.js";
import { FailureNotice, Skeleton } from "../components/states.js";
import { useQuery } from "../state/api.js";
import { useFilterValues } from "../state/catalogue.js";
import type { TextEditor } from "./codemirror.js";

const NOT_LOADED = { message: "The editor could not be loaded. Reload the page.", status: null };

interface EditorProps {
  text: string;
  problems: Problem[] | undefined;
  onChange(text: string): void;
  onRun(): void;
}

/** The text of a signal file, with completion, and with its mistakes marked in place and listed below. */
export function Editor({ text, problems, onChange, onRun }: EditorProps): VNode {
  const fields = useQuery("listRuleFields", {}, { refreshMs: 0 }).data?.fields ?? [];
  const current = { text, onChange, onRun, vocabulary: { fields, seen: useFilterValues() } };
  const latest = useRef(current);
  latest.current = current;
  const host = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<TextEditor | null>();

  useEffect(() => {
    import("./codemirror.js").then(
      ({ createEditor }) =>
        host.current &&
        setEditor(
          createEditor(host.current, {
            text: latest.current.text,
            vocabulary: () => latest.current.vocabulary,
            onChange: (next) => latest.current.onChange(next),
            onRun: () => latest.current.onRun(),
          }),
        ),
      () => setEditor(null),
    );
  }, []);
  useEffect(() => () => editor?.destroy(), [editor]);
  useLayoutEffect(() => editor?.setText(text), [editor, text]);
  useLayoutEffect(() => editor?.mark(problems ?? []), [editor, problems]);

  return (
    <>
      <div ref={host} class="editor" />
      {editor === undefined && <Skeleton rows={6} />}
      {editor === null && <FailureNotice failure={NOT_LOADED} />}
      {problems && problems.length > 0 && (
        <div role="alert" class="notice tone-bad problems">
          {problems.map(({ line, message }) => (
            <div key={`${line} ${message}`}>
              <button type="button" class="link" onClick={() => editor?.goTo(line)}>
                Line {line}
              </button>
              <pre>
                <Sentence text={message} />
              </pre>
            </div>
          ))}
        </div>
      )}
    </>
  );
}
