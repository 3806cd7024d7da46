import { X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { failureOf, useTask } from "../state/api.js";
import { FailureNotice, LateNotice } from "./states.js";
import { toast } from "./toast.js";

interface DialogProps {
  title: string;
  onClose(): void;
  children: ComponentChildren;
}

/** A modal that is open while it is mounted. The browser traps the focus and closes it on Escape. */
export function Dialog({ title, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    const element = dialog.current;
    element?.showModal();
    return () => {
      element?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={({ currentTarget }) => currentTarget.isConnected && onClose()}>
      <h2>{title}</h2>
      {children}
      <button type="button" class="icon-button dialog-close" aria-label="Close" onClick={onClose}>
        <X />
      </button>
    </dialog>
  );
}

/** A form's trimmed value, or undefined when it was left empty. */
export type ReadField = (name: string) => string | undefined;

interface FormProps {
  submit: string;
  /** It cannot be undone, or it pages someone. */
  danger?: boolean;
  onSubmit(field: ReadField): Promise<void>;
  /** Called after `onSubmit` has succeeded, unless the form has been closed meanwhile. */
  onDone?: () => void;
  onCancel?: () => void;
  children: ComponentChildren;
}

export function Form({ submit, danger, onSubmit, onDone, onCancel, children }: FormProps): VNode {
  const task = useTask();
  function send(form: HTMLFormElement): void {
    const values = new FormData(form);
    const work = (): Promise<void> =>
      onSubmit((name) => values.get(name)?.toString().trim() || undefined).catch((error: unknown) => {
        if (!form.isConnected) toast(`${submit} failed. ${failureOf(error).message}`, { failed: true });
        throw error;
      });
    task.run(work, onDone);
  }
  return (
    <form
      class="form"
      onSubmit={(event) => {
        event.preventDefault();
        send(event.currentTarget);
      }}
    >
      {children}
      {task.busy && <LateNotice>It may still carry this out.</LateNotice>}
      <FailureNotice failure={task.failure} />
      <div class="form-buttons">
        {onCancel && (
          <button type="button" class="button" onClick={onCancel}>
            Cancel
          </button>
        )}
        <button type="submit" class={danger ? "button primary danger" : "button primary"} aria-disabled={task.busy}>
          {submit}
        </button>
      </div>
    </form>
  );
}
