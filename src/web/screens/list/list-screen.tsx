import { Plus, Search, SearchX } from "lucide-preact";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { RouteReply } from "../../../schemas/api/index.js";
import type { SignalSummary } from "../../../schemas/api/signals.js";
import { PRIORITIES, SignalState } from "../../../schemas/signal.js";
import { Choice } from "../../components/choice.js";
import { PageHead } from "../../components/page.js";
import { Empty, Loaded } from "../../components/states.js";
import { Tabs, WindowPicker } from "../../components/tabs.js";
import { useMayWrite } from "../../state/access.js";
import { hereWith, screenHref, useNavigate, useParam } from "../../state/address.js";
import { type Query, useQuery } from "../../state/api.js";
import { focusRow, useKeys } from "../../state/keys.js";
import { useWindow } from "../../state/window.js";
import { period } from "../../text/times.js";
import { capitalised } from "../../text/words.js";
import { FirstSteps } from "../status/first-steps.js";
import { SignalTable } from "./signal-table.js";

const VIEWS = ["open", "escalating", "regressed", "resolved", "ignored", "all"];

function inView(view: string, { state }: SignalSummary): boolean {
  if (view === "open") return state !== "resolved" && state !== "ignored";
  return state === view || !SignalState.safeParse(view).success;
}

/** One run of typing is one step for Back to undo. */
function SearchBox(): VNode {
  const search = useParam("q") ?? "";
  const navigate = useNavigate();
  const box = useRef<HTMLInputElement>(null);
  /** What the run of typing that is under way has put in the address. */
  const typed = useRef("");
  useKeys({ "/": () => box.current?.focus() });
  function onInput(q: string): void {
    const goesOn =
      q !== "" && search !== "" && search === typed.current && (q.startsWith(search) || search.startsWith(q));
    typed.current = q;
    navigate(hereWith({ q }), goesOn);
  }
  return (
    <label class="search">
      <Search />
      <input
        ref={box}
        type="search"
        aria-label="Search"
        placeholder="Search"
        value={search}
        onInput={(event) => onInput(event.currentTarget.value)}
        onBlur={() => {
          typed.current = "";
        }}
        onKeyDown={(event) => event.key === "Enter" && focusRow(1)}
      />
    </label>
  );
}

function FilteredSignals({ signals }: { signals: SignalSummary[] }): VNode {
  const view = useParam("state") ?? "open";
  const [owner, priority, tag, search = ""] = [useParam("owner"), useParam("priority"), useParam("tag"), useParam("q")];
  useKeys({ j: () => focusRow(1), k: () => focusRow(-1) });
  const tags = signals.flatMap((signal) => signal.tags).sort();

  const words = search.toLowerCase().split(/\s+/);
  const found = signals.filter((signal) => {
    const text = [signal.id, signal.name, signal.definition, signal.owner, ...signal.tags].join(" ").toLowerCase();
    const chosen = (!owner || signal.owner === owner) && (!priority || signal.priority === priority);
    return chosen && (!tag || signal.tags.includes(tag)) && words.every((word) => text.includes(word));
  });
  const shown = found.filter((signal) => inView(view, signal));
  const tabs = VIEWS.map((name) => ({
    name: capitalised(name),
    href: hereWith({ state: name === "open" ? undefined : name }),
    current: name === view,
    count: found.filter((signal) => inView(name, signal)).length,
  }));

  return (
    <>
      <div class="toolbar">
        <Tabs label="State" tabs={tabs} />
        <div class="filters">
          <SearchBox />
          <Choice name="owner" options={signals.map((signal) => signal.owner).sort()} />
          <Choice name="priority" options={PRIORITIES.toReversed()} />
          {(tag || tags.length > 0) && <Choice name="tag" options={tags} />}
        </div>
      </div>
      <div class="card">
        {shown[0] ? (
          <>
            <SignalTable signals={shown} />
            <p class="card-foot">
              {period(shown[0].window.from, shown[0].window.to)} · Rates are matched ÷ evaluated sessions, by each
              signal's current detector version. Each trend has its own scale.
            </p>
          </>
        ) : (
          <Empty icon={SearchX} title="No signal fits these filters">
            <a
              class="button"
              href={hereWith({ state: "all", owner: undefined, priority: undefined, tag: undefined, q: undefined })}
            >
              Show all signals
            </a>
          </Empty>
        )}
      </div>
    </>
  );
}

/** Counting users takes longer than all the rest, so the list is first drawn without them. */
function useSignals(): Query<RouteReply<"listSignals">> {
  const window = useWindow();
  const quick = useQuery("listSignals", { ...window, users: false }, { refreshMs: 0 });
  const whole = useQuery("listSignals", quick.loading ? null : window);
  return whole.data && !whole.loading ? whole : { ...quick, failure: quick.failure ?? whole.failure };
}

export function ListScreen(): VNode {
  const query = useSignals();
  const mayWrite = useMayWrite();
  const actions = (
    <>
      {query.data?.signals.length !== 0 && <WindowPicker />}
      {mayWrite && (
        <a class="button primary" href={screenHref("/new")}>
          <Plus /> New signal
        </a>
      )}
    </>
  );
  return (
    <>
      <PageHead title="Signals" actions={actions} />
      <Loaded query={query} rows={8}>
        {({ signals }) => (
          <div class="stack wide">
            {signals.every(({ sessions }) => sessions.seen === 0) && <FirstSteps />}
            {signals.length > 0 && (
              <div>
                <FilteredSignals signals={signals} />
              </div>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
