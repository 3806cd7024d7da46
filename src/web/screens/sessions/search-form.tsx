import { Search } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { VerdictStatus } from "../../../schemas/verdict.js";
import { Field, SelectField, SuggestField } from "../../components/fields.js";
import { hereWith, screenHref, useNavigate } from "../../state/address.js";
import { reloadAll } from "../../state/api.js";
import { useFilterValues, useSignalNames } from "../../state/catalogue.js";
import { useKeys } from "../../state/keys.js";
import { VERDICT_NAMES } from "../../text/words.js";
import type { Filters } from "./search.js";

const FOLDED = ["since", "until", "release", "model", "tool", "score", "signal", "verdict", "where"] as const;
const AGES = ["1h", "24h", "7d", "30d"];

function MoreFilters({ filters }: { filters: Filters }): VNode {
  const values = useFilterValues();
  const signals = new Map([
    ...(filters.signal ? [[filters.signal, filters.signal] as const] : []),
    ...useSignalNames(),
  ]);
  const verdicts = VerdictStatus.options.filter((status) => status !== "match");
  const field = (name: keyof Filters): { name: string; defaultValue: string } => ({
    name,
    defaultValue: filters[name] ?? "",
  });
  return (
    <div class="more-filters">
      <SuggestField label="Since" {...field("since")} suggestions={AGES} placeholder="24h or 2026-01-31" />
      <SuggestField label="Until" {...field("until")} suggestions={AGES} placeholder="Now" />
      <SuggestField label="Release" {...field("release")} suggestions={values?.releases} />
      <SuggestField label="Model" {...field("model")} suggestions={values?.models} />
      <SuggestField label="Tool" {...field("tool")} suggestions={values?.tools} />
      <SuggestField label="Score" {...field("score")} suggestions={values?.scores} placeholder="helpful<0.5" />
      <SelectField label="Signal" {...field("signal")} options={[["", "Any"], ...signals]} />
      <SelectField
        label="Its verdict"
        {...field("verdict")}
        options={[["", VERDICT_NAMES.match], ...verdicts.map((status) => [status, VERDICT_NAMES[status]] as const)]}
      />
      <Field
        label="CEL condition"
        {...field("where")}
        class="mono"
        spellcheck={false}
        autocapitalize="off"
        placeholder='toolCalls.exists(t, t.name == "refund" && t.failed)'
      />
    </div>
  );
}

/** `filters` must stay the same while the component lives. */
export function SearchForm({ filters }: { filters: Filters }): VNode {
  const navigate = useNavigate();
  const folded = FOLDED.filter((name) => filters[name]).length;
  const [isOpen, setOpen] = useState(folded > 0);
  useKeys({ "/": () => document.querySelector<HTMLElement>("[name=text]")?.focus() });
  function search(form: HTMLFormElement): void {
    const typed = Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()]));
    const href = hereWith(typed.signal ? typed : { ...typed, verdict: undefined });
    if (href === hereWith({})) reloadAll();
    else navigate(href);
  }
  return (
    <search class="card">
      <form
        class="search-form"
        onSubmit={(event) => {
          event.preventDefault();
          search(event.currentTarget);
        }}
      >
        <Field
          label="Phrase"
          name="text"
          type="search"
          defaultValue={filters.text}
          placeholder="What someone said, or an error"
        />
        <Field label="User" name="user" defaultValue={filters.user} autocapitalize="off" />
        <Field label="Session or trace id" name="id" defaultValue={filters.id} autocapitalize="off" />
        <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>More filters{folded > 0 && <span class="tab-count">{folded}</span>}</summary>
          <MoreFilters filters={filters} />
        </details>
        <div class="button-row">
          <button type="submit" class="button primary">
            <Search /> Search
          </button>
          {(folded > 0 || filters.text || filters.user || filters.id) && (
            <a class="button" href={screenHref("/sessions")}>
              Clear
            </a>
          )}
        </div>
      </form>
    </search>
  );
}
