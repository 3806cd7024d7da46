import type { Applied } from "../../schemas/api/signals.js";
import { canonicalJson } from "../../schemas/case-id.js";
import type { SignalDefinition } from "../../schemas/signal.js";
import { closeIncident } from "../pages/incidents.js";
import { type Db, nextRevision } from "../store.js";
import { type Act, recordHistory } from "./history.js";
import { findSignal, type StoredSignal, updateSignal } from "./signals.js";

/** What decides a verdict. A script's file name and a judge's budget do not, and neither do line endings. */
function detectorText({ scope, detector }: SignalDefinition): string {
  const judge = detector?.judge && { ...detector.judge, dailyBudgetUsd: undefined };
  const source = detector?.source?.replaceAll("\r\n", "\n");
  return canonicalJson({ scope, rule: detector?.rule, source, judge, metric: detector?.metric });
}

type Plan = Pick<Applied, "change" | "detectorVersion">;

export function planApply(stored: StoredSignal | undefined, definition: SignalDefinition): Plan {
  if (!stored) return { change: "created", detectorVersion: 1 };
  const { detectorVersion } = stored;
  if (detectorText(stored.definition) !== detectorText(definition)) {
    return { change: "new version", detectorVersion: detectorVersion + 1 };
  }
  return {
    change: canonicalJson(stored.definition) === canonicalJson(definition) ? "unchanged" : "updated",
    detectorVersion,
  };
}

function changedKeys(before: SignalDefinition, after: SignalDefinition): string {
  const old = new Map(Object.entries(before));
  const now = new Map(Object.entries(after));
  const keys = [...new Set([...old.keys(), ...now.keys()])];
  return keys.filter((key) => canonicalJson([old.get(key)]) !== canonicalJson([now.get(key)])).join(", ");
}

/** The id, unless a signal that was renamed or deleted has had that key: its verdicts are still stored. */
async function takeKey(tx: Db, id: string, revision: number): Promise<string> {
  const isTaken = await tx.selectFrom("signalKeys").select("key").where("key", "=", id).executeTakeFirst();
  const key = isTaken ? `${id}~${revision.toString(36)}` : id;
  await tx.insertInto("signalKeys").values({ key }).execute();
  return key;
}

export async function applySignal(tx: Db, definition: SignalDefinition, act: Act): Promise<Plan> {
  const { id } = definition;
  const stored = await findSignal(tx, id);
  const plan = planApply(stored, definition);
  if (plan.change === "unchanged") return plan;
  const { detectorVersion } = plan;
  const json = JSON.stringify(definition);
  const watchRevision = await nextRevision(tx, act.nowMs);
  if (!stored) {
    const row = { id, definition: json, detectorVersion, owner: definition.owner, createdMs: act.nowMs, watchRevision };
    await tx
      .insertInto("signals")
      .values({ ...row, key: await takeKey(tx, id, watchRevision), status: "open", alertFromMs: 0 })
      .execute();
    await recordHistory(tx, id, { ...act, action: "created", note: "Created with detector version 1." });
  } else {
    // An `assign` lasts until the file itself names another owner.
    const owner = definition.owner === stored.definition.owner ? stored.owner : definition.owner;
    await updateSignal(tx, id, { definition: json, owner });
    const note = `Changed ${changedKeys(stored.definition, definition)}.`;
    if (plan.change === "updated") {
      await recordHistory(tx, id, { ...act, action: "updated", note });
      return plan;
    }
    await closeIncident(tx, stored, {
      ...act,
      closedBy: "detector change",
      reason: `The detector changed: version ${detectorVersion} replaced the one that fired. That closes the incident, and does not mean that the failure has stopped.`,
    });
    await updateSignal(tx, id, { detectorVersion, watchRevision });
    await recordHistory(tx, id, {
      ...act,
      action: "new version",
      note: `Detector version ${detectorVersion}. ${note}`,
    });
  }
  await tx
    .insertInto("versions")
    .values({ signalId: id, version: detectorVersion, detector: detectorText(definition), createdMs: act.nowMs })
    .execute();
  return plan;
}
