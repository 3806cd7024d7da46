import type { InputHTMLAttributes, TextareaHTMLAttributes, VNode } from "preact";
import { useId, useState } from "preact/hooks";

interface Labelled {
  label: string;
  hint?: string | undefined;
}

/** `children` gets the attributes that tie a control to its label and hint. */
function FieldFrame({
  label,
  hint,
  children,
}: Labelled & { children(ties: { id: string; "aria-describedby": string }): VNode }): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, "aria-describedby": `${id}-hint` })}
      <p id={`${id}-hint`} class="hint">
        {hint}
      </p>
    </div>
  );
}

export function Field({ label, hint, ...input }: InputHTMLAttributes<HTMLInputElement> & Labelled): VNode {
  return (
    <FieldFrame label={label} hint={hint}>
      {(ties) => <input autocomplete="off" {...ties} {...input} />}
    </FieldFrame>
  );
}

interface SuggestProps extends Labelled {
  name: string;
  defaultValue?: string;
  placeholder?: string;
  suggestions: readonly string[] | undefined;
}

/** Any text may be typed, and the browser offers `suggestions`. */
export function SuggestField({ label, hint, suggestions = [], ...input }: SuggestProps): VNode {
  return (
    <FieldFrame label={label} hint={hint}>
      {(ties) => (
        <>
          <input type="text" autocomplete="off" list={`${ties.id}-list`} {...ties} {...input} />
          <datalist id={`${ties.id}-list`}>
            {suggestions.map((value) => (
              <option key={value} value={value} />
            ))}
          </datalist>
        </>
      )}
    </FieldFrame>
  );
}

export function TextField({ label, hint, ...area }: TextareaHTMLAttributes<HTMLTextAreaElement> & Labelled): VNode {
  return (
    <FieldFrame label={label} hint={hint}>
      {(ties) => <textarea {...ties} {...area} />}
    </FieldFrame>
  );
}

interface SelectProps extends Labelled {
  name: string;
  defaultValue: string;
  options: (readonly [value: string, text: string])[];
  onChoose?(value: string): void;
}

export function SelectField({ label, hint, name, defaultValue, options, onChoose }: SelectProps): VNode {
  const [value, setValue] = useState(defaultValue);
  function choose(next: string): void {
    setValue(next);
    onChoose?.(next);
  }
  return (
    <FieldFrame label={label} hint={hint}>
      {(ties) => (
        <select {...ties} name={name} value={value} onChange={(event) => choose(event.currentTarget.value)}>
          {options.map(([option, text]) => (
            <option key={option} value={option}>
              {text}
            </option>
          ))}
        </select>
      )}
    </FieldFrame>
  );
}
