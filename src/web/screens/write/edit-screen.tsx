import type { VNode } from "preact";
import { WRITTEN_WHERE } from "../../../schemas/api/signals.js";
import { PageHead } from "../../components/page.js";
import { Loaded } from "../../components/states.js";
import { Ago } from "../../components/time.js";
import { Workbench } from "../../editor/workbench.js";
import { backHref, signalPath } from "../../state/address.js";
import { useQuery } from "../../state/api.js";

export function EditScreen({ id }: { id: string }): VNode {
  const query = useQuery("getSignalFile", { id }, { refreshMs: 0 });
  const writer = query.data?.writtenBy;
  const trail = [
    { name: "Signals", href: backHref("/") },
    { name: query.data?.definition.name ?? id, href: backHref(signalPath(id)) },
  ];
  return (
    <>
      <PageHead title="Edit" trail={trail}>
        {writer && (
          <>
            Last written {WRITTEN_WHERE[writer.source]} by {writer.actor || "someone"}, <Ago at={writer.at} />.
          </>
        )}
      </PageHead>
      <Loaded query={query} rows={8}>
        {({ id, yaml, revision }) => (
          <Workbench
            key={id}
            draftKey={`edit.${id}`}
            start={{ yaml, notes: [], sessions: [], editing: { id, revision } }}
          />
        )}
      </Loaded>
    </>
  );
}
