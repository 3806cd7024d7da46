import type { VNode } from "preact";
import { CopyButton } from "../../components/code.js";
import { Dialog } from "../../components/dialog.js";
import { Loaded } from "../../components/states.js";
import { useQuery } from "../../state/api.js";

export function BriefDialog({ id, onClose }: { id: string; onClose(): void }): VNode {
  const query = useQuery("getBrief", { id }, { refreshMs: 0 });
  return (
    <Dialog title="Brief for a coding agent" onClose={onClose}>
      <Loaded query={query}>
        {({ text }) => (
          <div class="stack">
            <p class="muted">The definition, the figures, sample conversations and the commands that prove a fix.</p>
            <textarea class="draft" aria-label="Brief" rows={16} readOnly value={text} />
            <div class="form-buttons">
              <CopyButton text={text} />
            </div>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}
