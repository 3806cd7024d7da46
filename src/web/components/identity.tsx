import { KeyRound } from "lucide-preact";
import type { VNode } from "preact";
import { useAccess } from "../state/access.js";
import { identity, saveIdentity, saveName } from "../state/identity.js";
import { Dialog, Form, type ReadField } from "./dialog.js";
import { Field } from "./fields.js";
import { FailureNotice } from "./states.js";

async function save(field: ReadField): Promise<void> {
  saveIdentity({ token: field("token") ?? "", name: field("name") ?? "", remember: field("remember") !== undefined });
}

function IdentityFields({ asking }: { asking: boolean }): VNode {
  const { token, name, remember } = identity.value;
  return (
    <>
      <Field
        label="Token"
        name="token"
        type="password"
        pattern="\s*[ -~]*\s*"
        title="A token holds only ASCII characters."
        required={asking}
        autofocus={asking}
        defaultValue={asking ? "" : token}
        hint={asking ? "Reading needs the read scope, and actions the write scope." : "Empty if the server needs none."}
      />
      <Field
        label="Your name"
        name="name"
        maxLength={100}
        defaultValue={name}
        hint="Shown in a signal's history, and beside your labels."
      />
      <label class="check">
        <input type="checkbox" name="remember" defaultChecked={remember} />
        Keep the token after this tab closes
      </label>
    </>
  );
}

/** Stands in for any screen while the server answers 401. The address stays, so the link still leads to its page. */
export function TokenPrompt(): VNode {
  const refused = identity.value.token !== "";
  return (
    <div class="card token-prompt">
      <KeyRound class="empty-icon" />
      <h1>This server needs a token</h1>
      <p>If you came through single sign-on, reload the page to sign in again.</p>
      <Form submit="Continue" onSubmit={save}>
        <FailureNotice
          failure={refused ? { message: "The server did not accept that token.", status: 401 } : undefined}
        />
        <IdentityFields asking />
      </Form>
    </div>
  );
}

export function IdentityDialog({ onClose }: { onClose(): void }): VNode {
  const access = useAccess();
  if (access?.signedIn && !identity.value.token) {
    return (
      <Dialog title="Signed in" onClose={onClose}>
        <p>
          You are <strong>{access.actor}</strong>, and may {access.mayWrite ? "make changes" : "only read"}.
        </p>
      </Dialog>
    );
  }
  return (
    <Dialog title="Name and token" onClose={onClose}>
      <Form submit="Save" onSubmit={save} onDone={onClose} onCancel={onClose}>
        <IdentityFields asking={false} />
      </Form>
    </Dialog>
  );
}

function useIsUnnamed(): boolean {
  return useAccess()?.signedIn === false && identity.value.name === "";
}

/** Asks for a name in a form whose change goes into the history, until one is given. Call `takeName` on submit. */
export function NameField(): VNode | null {
  if (!useIsUnnamed()) return null;
  return <Field label="Your name" name="actor" maxLength={100} hint="For the history. This browser remembers it." />;
}

export function takeName(field: ReadField): void {
  const name = field("actor");
  if (name) saveName(name);
}

/** The same question, where work starts with no form. */
export function NameNotice(): VNode | null {
  if (!useIsUnnamed()) return null;
  return (
    <form
      class="notice tone-accent name-notice"
      onSubmit={(event) => {
        event.preventDefault();
        saveName(String(new FormData(event.currentTarget).get("actor")).trim());
      }}
    >
      <span>Each person's answers are kept under their name.</span>
      <input name="actor" aria-label="Your name" placeholder="Your name" maxLength={100} required />
      <button type="submit" class="button">
        Save
      </button>
    </form>
  );
}
