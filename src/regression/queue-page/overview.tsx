import type { VNode } from "preact";
import { count } from "../../text/figures.js";
import { queue } from "./data.js";
import type { Tone } from "./parts.js";

const MAX_CHANCES = 5;

function Figure({ value, label, tone }: { value: string; label: string; tone: Tone | "total" }): VNode {
  return (
    <div class={`figure ${tone}`}>
      <b>{value}</b>
      <small>{label}</small>
    </div>
  );
}

export function Overview(): VNode {
  const { cases, passed, failed, flaky, skipped, fixed, passHatK } = queue.summary;
  const parts: { value: number; label: string; tone: Tone }[] = [
    { value: passed, label: "passed", tone: "good" },
    { value: failed, label: "failed", tone: "bad" },
    { value: flaky, label: "flaky", tone: "warn" },
  ];
  const chances = passHatK.length > 1 ? passHatK.slice(0, MAX_CHANCES) : [];
  return (
    <section class="overview">
      <div class="figures">
        <Figure value={count(cases)} label="cases" tone="total" />
        {parts.map(({ value, label, tone }) => (
          <Figure key={label} value={count(value)} label={label} tone={value ? tone : "plain"} />
        ))}
        {fixed > 0 && <Figure value={count(fixed)} label="fixed" tone="good" />}
        {skipped > 0 && <Figure value={count(skipped)} label="skipped" tone="plain" />}
        <div class="chances">
          {chances.map((chance, index) => (
            <Figure key={index} value={chance.toFixed(3)} label={`pass^${index + 1}`} tone="total" />
          ))}
        </div>
      </div>
      <div class="bar">
        {parts.map(({ value, tone }) => value > 0 && <i key={tone} class={tone} style={{ flexGrow: value }} />)}
      </div>
    </section>
  );
}
