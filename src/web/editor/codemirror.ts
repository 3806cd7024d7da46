/** The text editor. It is a third of all the interface's code, so `editor.tsx` loads it only when it is needed. */
import { acceptCompletion, autocompletion, type CompletionSource } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Problem } from "../../schemas/api/editing.js";
import { suggest, type Vocabulary } from "./suggestions.js";

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

// The library draws its marks with data: images, which the content security policy refuses.
const theme = EditorView.theme({
  "&": { background: "var(--page)", border: "1px solid var(--line-strong)", borderRadius: "7px" },
  "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "1px" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6", maxHeight: "70vh" },
  ".cm-content": { caretColor: "var(--text)", minHeight: "12em", padding: "8px 0" },
  ".cm-gutters": { background: "none", border: "0", color: "var(--muted)" },
  ".cm-lintRange-error": { backgroundImage: "none", textDecoration: "underline wavy var(--bad)" },
  ".cm-lint-marker-error": { content: "normal", background: "var(--bad)", borderRadius: "50%", scale: "0.6" },
  ".cm-tooltip": { background: "var(--surface)", border: "1px solid var(--line)", maxWidth: "90vw" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-tint)", color: "var(--text)" },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal" },
});

export interface EditorOptions {
  text: string;
  vocabulary(): Vocabulary;
  onChange(text: string): void;
  /** Ctrl-Enter. */
  onRun(): void;
}

export interface TextEditor {
  setText(text: string): void;
  mark(problems: Problem[]): void;
  goTo(line: number): void;
  destroy(): void;
}

const lineOf = (doc: Text, line: number): ReturnType<Text["line"]> => doc.line(Math.min(Math.max(1, line), doc.lines));

function diagnosticOf(doc: Text, { line, message }: Problem): Diagnostic {
  const { from, to, text } = lineOf(doc, line);
  return { from: from + text.search(/\S|$/), to, severity: "error", message };
}

/** In a shadow tree the library adopts its styles. Elsewhere it writes a style element, which the policy refuses. */
export function createEditor(host: HTMLElement, { text, vocabulary, onChange, onRun }: EditorOptions): TextEditor {
  const complete: CompletionSource = ({ state, pos, explicit }) => {
    const before = state.sliceDoc(0, pos);
    if (!explicit && !/[\w."']$/.test(before)) return null;
    const { typed, options } = suggest(before, vocabulary());
    return { from: pos - typed.length, options };
  };
  const run = (): boolean => {
    onRun();
    return true;
  };
  const view = new EditorView({
    doc: text,
    parent: host.shadowRoot ?? host.attachShadow({ mode: "open" }),
    extensions: [
      lineNumbers(),
      lintGutter(),
      history(),
      yaml(),
      bracketMatching(),
      syntaxHighlighting(colours),
      autocompletion({ override: [complete], icons: false }),
      keymap.of([{ key: "Mod-Enter", run }, { key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Signal file", tabindex: "0" }),
      EditorView.updateListener.of(({ docChanged, state }) => docChanged && onChange(state.doc.toString())),
      theme,
    ],
  });
  return {
    setText(insert) {
      const { doc } = view.state;
      if (!doc.eq(view.state.toText(insert))) view.dispatch({ changes: { from: 0, to: doc.length, insert } });
    },
    mark: (problems) =>
      view.dispatch(
        setDiagnostics(
          view.state,
          problems.map((problem) => diagnosticOf(view.state.doc, problem)),
        ),
      ),
    goTo(line) {
      view.dispatch({ selection: { anchor: lineOf(view.state.doc, line).to }, scrollIntoView: true });
      view.focus();
    },
    destroy: () => view.destroy(),
  };
}
