import type { VNode } from "preact";
import { hereWith, useNavigate, useParam } from "../state/address.js";
import { useFilterValues } from "../state/catalogue.js";
import { capitalised } from "../text/words.js";

interface ChoiceProps {
  name: string;
  options: readonly string[];
  /** What the empty choice is called. */
  any?: string;
}

/** A filter that lives in the address. A value that the address has is offered even if `options` lacks it. */
export function Choice({ name, options, any = `Any ${name}` }: ChoiceProps): VNode {
  const value = useParam(name) ?? "";
  const navigate = useNavigate();
  return (
    <select
      aria-label={capitalised(name)}
      class={value ? "chosen" : undefined}
      value={value}
      onChange={(event) => navigate(hereWith({ [name]: event.currentTarget.value }))}
    >
      <option value="">{any}</option>
      {[...new Set([...options, value])].filter(Boolean).map((option) => (
        <option key={option} value={option}>
          {option}
        </option>
      ))}
    </select>
  );
}

/** Narrows every screen to one environment and one service. */
export function TrafficSelector(): VNode {
  const { environments = [], services = [] } = useFilterValues() ?? {};
  return (
    <fieldset class="traffic" aria-label="Traffic shown">
      <Choice name="environment" options={environments.toSorted()} any="All environments" />
      <Choice name="service" options={services.toSorted()} any="All services" />
    </fieldset>
  );
}
