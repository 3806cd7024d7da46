import { Search, SearchX } from "lucide-preact";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { SignalSummary } from "../../../schemas/api/signals.js";
import { PRIORITIES, SignalState } from "../../../schemas/signal.js";
import { PageHead } from "../../components/page.js";
import { Empty, Loaded } from "../../components/states.js";
import { Tabs, WindowPicker } from "../../components/tabs.js";
import { hereWith, useNavigate, useParam } from "../../state/address.js";
import { useQuery } from "../../state/api.js";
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

function Choice({ name, options }: { name: string; options: readonly string[] }): VNode {
  const value = useParam(name) ?? "";
  const navigate = useNavigate();
  return (
    <select
      aria-label={capitalised(name)}
      value={value}
      onChange={(event) => navigate(hereWith({ [name]: event.currentTarget.value }))}
    >
      <option value="">Any {name}</option>
      {[...new Set([...options, value])].filter(Boolean).map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

function FilteredSignals({ signals }: { signals: SignalSummary[] }): VNode {
  const view = useParam("state") ?? "open";
  const [owner, priority, search = ""] = [useParam("owner"), useParam("priority"), useParam("q")];
  const navigate = useNavigate();
  const searchBox = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => searchBox.current?.focus(), j: () => focusRow(1), k: () => focusRow(-1) });

  const words = search.toLowerCase().split(/\s+/);
  const found = signals.filter((signal) => {
    const text = [signal.id, signal.name, signal.definition, signal.owner].join(" ").toLowerCase();
    const chosen = (!owner || signal.owner === owner) && (!priority || signal.priority === priority);
    return chosen && words.every((word) => text.includes(word));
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
          <label class="search">
            <Search />
            <input
              ref={searchBox}
              type="search"
              aria-label="Search"
              placeholder="Search"
              value={search}
              // The first letter makes one step for Back to undo, and the rest stay in that step.
              onInput={(event) => navigate(hereWith({ q: event.currentTarget.value }), search !== "")}
              onKeyDown={(event) => event.key === "Enter" && focusRow(1)}
            />
          </label>
          <Choice name="owner" options={signals.map((signal) => signal.owner).sort()} />
          <Choice name="priority" options={PRIORITIES.toReversed()} />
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
            <a class="button" href={hereWith({ state: "all", owner: undefined, priority: undefined, q: undefined })}>
              Show all signals
            </a>
          </Empty>
        )}
      </div>
    </>
  );
}

export function ListScreen(): VNode {
  const query = useQuery("listSignals", useWindow());
  return (
    <>
      <PageHead title="Signals" actions={query.data?.signals.length !== 0 && <WindowPicker />} />
      <Loaded query={query} rows={8}>
        {({ signals }) => (signals.length ? <FilteredSignals signals={signals} /> : <FirstSteps />)}
      </Loaded>
    </>
  );
}
