/** The body of a case: what it was asked, and each way in which it failed. */
import { diffWordsWithSpace } from "diff";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { CaseFailure, QueueCase } from "../../schemas/queue.js";
import { shortId } from "../queue/wording.js";
import { textOf } from "./data.js";
import { Fold, Paged } from "./parts.js";

const DIFF_TIMEOUT_MS = 300;
/** What scrolls must take the focus, or a keyboard could not scroll it. */
const SCROLLS = { tabIndex: 0 };

function Pane({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section class="pane">
      <h3>{title}</h3>
      {children === undefined ? <p class="none">Not recorded</p> : <pre {...SCROLLS}>{children}</pre>}
    </section>
  );
}

/** The two texts, each with the words that the other lacks marked. */
function compared(before: string | undefined, after: string | undefined): ComponentChildren[] {
  if (before === undefined || after === undefined) return [before, after];
  const parts = diffWordsWithSpace(before, after, { timeout: DIFF_TIMEOUT_MS });
  if (!parts) return [before, after];
  return [
    parts.map(({ added, removed, value }, index) => !added && (removed ? <del key={index}>{value}</del> : value)),
    parts.map(({ added, removed, value }, index) => !removed && (added ? <ins key={index}>{value}</ins> : value)),
  ];
}

const field = (value: unknown, name: string): unknown => Reflect.get(Object(value), name);
const listAt = (value: unknown, name: string): unknown[] => [field(value, name) ?? []].flat();

/** Undefined unless the input is a conversation. */
function turnsOf(input: unknown): { role: string; text: string }[] | undefined {
  const messages = listAt(input, "messages");
  const turns = messages.flatMap((message) => {
    const [role, content] = [field(message, "role"), field(message, "content")];
    if (typeof role !== "string" || typeof content !== "string") return [];
    const calls = listAt(message, "toolCalls").map(
      (call) => `→ ${field(call, "name")}(${JSON.stringify(field(call, "arguments")) ?? ""})`,
    );
    return { role, text: [content, ...calls].filter(Boolean).join("\n") };
  });
  return turns.length > 0 && turns.length === messages.length ? turns : undefined;
}

function InputPane({ input }: { input: unknown }): VNode {
  const chat = useRef<HTMLDivElement>(null);
  // The message to answer is the last one.
  useEffect(() => {
    chat.current?.scrollTo(0, chat.current.scrollHeight);
  }, []);
  const turns = turnsOf(input);
  if (!turns) return <Pane title="Input">{textOf(input)}</Pane>;
  return (
    <section class="pane">
      <h3>Input</h3>
      <div class="chat" ref={chat} {...SCROLLS}>
        {turns.map(({ role, text }, index) => (
          <div class="turn" key={index}>
            <b>{role}</b>
            <span>{text}</span>
          </div>
        ))}
      </div>
      <Fold class="raw" summary="The whole input as JSON">
        {() => <pre {...SCROLLS}>{textOf(input)}</pre>}
      </Fold>
    </section>
  );
}

function AssertionPane({ failure }: Pick<CaseFailure, "failure">): VNode {
  return (
    <Pane title="Assertion">
      <b>{[failure?.assertion, failure?.errorClass].filter(Boolean).join(": ")}</b>
      {`\n${failure?.message ?? ""}`}
      {failure?.detail && <span class="detail">{`\n\n${failure.detail}`}</span>}
    </Pane>
  );
}

/** The baseline and the expected value stand beside the first failure only. */
function FailurePanes({ subject, shown, title }: { subject: QueueCase; shown: CaseFailure; title?: string }): VNode {
  const [baseline, output, expected] = [subject.baseline, shown.output, subject.expected].map(textOf);
  // With no baseline the output is compared with the expected value, unless that only describes a dataset's checks.
  const isComparable = baseline !== undefined || !subject.dataset || shown.failure?.errorClass === "OutputMismatch";
  const [before, after] = useMemo(
    () => (isComparable ? compared(baseline ?? expected, output) : [expected, output]),
    [isComparable, baseline, expected, output],
  );
  const isSame = baseline !== undefined && baseline === output;
  return (
    <div class="sides">
      {!title && <Pane title="Baseline output">{baseline === undefined ? undefined : before}</Pane>}
      <Pane title={`${title ?? "New output"}${isSame ? " (the same)" : ""}`}>{after}</Pane>
      {!title && <Pane title="Expected">{baseline === undefined ? before : expected}</Pane>}
      <AssertionPane failure={shown.failure} />
    </div>
  );
}

function Origin({ subject: { id, source, dataset, name } }: { subject: QueueCase }): VNode {
  const link = /^https?:\/\//.test(source?.url ?? "") && (
    <a href={source?.url} rel="noreferrer">
      {source?.signal}
    </a>
  );
  const facts = Object.entries({
    // A row shows only the start of a long name.
    Name: name.length > 60 && name,
    Signal: link || source?.signal,
    Detector: source?.detectorVersion && `version ${source.detectorVersion}`,
    Release: source?.release,
    Session: source?.session,
    Note: source?.note,
    Dataset: dataset,
    Case: shortId(id),
  });
  return (
    <p class="origin" {...(name.length > 60 && SCROLLS)}>
      {facts
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <span key={label}>
            {label} <b>{value}</b>
          </span>
        ))}
    </p>
  );
}

export function Evidence({ subject, failures }: { subject: QueueCase; failures: CaseFailure[] }): VNode {
  const values = [subject.input, subject.baseline, subject.expected, ...failures.map(({ output }) => output)];
  const hasEvidence = values.some((value) => value !== undefined && value !== null);
  const draw = (shown: CaseFailure, index: number): VNode =>
    hasEvidence ? (
      <FailurePanes key={index} subject={subject} shown={shown} title={index ? "Output of another run" : undefined} />
    ) : (
      <AssertionPane key={index} failure={shown.failure} />
    );
  return (
    <>
      {hasEvidence && <InputPane input={subject.input} />}
      <Paged items={failures} draw={draw} />
      {!hasEvidence && <p class="none">This test recorded no evidence.</p>}
      <Origin subject={subject} />
    </>
  );
}
