/** A new signal. The address's `from` says what it starts from, and without one the screen offers the choices. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RouteInput } from "../../../schemas/api/index.js";
import { PageHead } from "../../components/page.js";
import { FailureNotice, Loaded } from "../../components/states.js";
import { readDraft } from "../../editor/drafts.js";
import { Workbench } from "../../editor/workbench.js";
import { backHref, screenHref, useParam } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
import { useFilters } from "../sessions/search.js";
import { StartingPoints } from "./starting-points.js";

const BLANK = `id: my-signal
name: The agent does something wrong
definition: Say what counts as this failure, and what does not.
# Who is paged when its rate rises.
owner: ""
detector:
  # CEL that gives true, or the steps that show the failure.
  rule: toolCalls.filter(t, t.failed)
`;

const NOTHING_ELSE = { notes: [], sessions: [] };

const missing = (message: string): VNode => <FailureNotice failure={{ message, status: null }} />;

function Drafted({ request }: { request: RouteInput<"draftSignal"> }): VNode {
  const query = useQuery("draftSignal", request, { refreshMs: 0 });
  const key = JSON.stringify(request);
  return <Loaded query={query}>{(draft) => <Workbench key={key} draftKey={key} start={draft} />}</Loaded>;
}

function FromSession(): VNode {
  const step = useParam("step");
  return <Drafted request={{ session: useParam("session"), seq: step ? Number(step) : undefined }} />;
}

function FromBuiltIn(): VNode {
  const name = useParam("name");
  return (
    <Loaded query={useQuery("listBuiltIns", {}, { refreshMs: 0 })}>
      {({ signals }) => {
        const yaml = signals.find(({ id }) => id === name)?.yaml;
        if (!yaml) return missing("There is no built-in signal of that name.");
        return <Workbench key={name} draftKey={`built-in.${name}`} start={{ yaml, ...NOTHING_ELSE }} />;
      }}
    </Loaded>
  );
}

function Kept({ draftKey }: { draftKey: string }): VNode {
  const [draft] = useState(() => readDraft(draftKey));
  if (!draft) return missing("That draft has been saved or discarded, or is kept in another browser.");
  return <Workbench draftKey={draftKey} start={draft} isOnlyCopy />;
}

function FromKept(): VNode {
  const key = useParam("key") ?? "";
  return <Kept key={key} draftKey={key} />;
}

const STARTS = new Map<string | undefined, () => VNode>([
  ["blank", () => <Workbench draftKey="blank" start={{ yaml: BLANK, ...NOTHING_ELSE }} />],
  ["search", () => <Drafted request={{ search: useFilters() }} />],
  ["session", FromSession],
  ["built-in", FromBuiltIn],
  ["draft", FromKept],
]);

export function NewScreen(): VNode {
  const Start = STARTS.get(useParam("from"));
  const trail = [{ name: "Signals", href: backHref("/") }];
  if (Start) trail.push({ name: "Starting points", href: screenHref("/new") });
  return (
    <>
      <PageHead title="New signal" trail={trail} />
      {Start ? <Start /> : <StartingPoints />}
    </>
  );
}
