import type { VNode } from "preact";
import { hereWith } from "../state/address.js";
import { DEFAULT_SINCE, useWindow } from "../state/window.js";
import { count } from "../text/numbers.js";

interface Tab {
  name: string;
  href: string;
  current: boolean;
  count?: number;
}

/** A choice that lives in the address, so each option is a link. */
export function Tabs({ label, tabs, joined = false }: { label: string; tabs: Tab[]; joined?: boolean }): VNode {
  return (
    <nav class={joined ? "tabs joined" : "tabs"} aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.name} href={tab.href} aria-current={tab.current || undefined}>
          {tab.name}
          {tab.count !== undefined && <span class="tab-count">{count(tab.count)}</span>}
        </a>
      ))}
    </nav>
  );
}

const WINDOWS = ["1h", "24h", "7d", "30d", "90d"];

export function WindowPicker(): VNode {
  const { since = DEFAULT_SINCE, until } = useWindow();
  const tabs = WINDOWS.map((name) => ({
    name,
    href: hereWith({ since: name, until: undefined }),
    current: name === since && !until,
  }));
  if (!tabs.some((tab) => tab.current)) tabs.push({ name: "Custom", href: hereWith({}), current: true });
  return <Tabs label="Time window" tabs={tabs} joined />;
}
