/** A reviewer's decisions, applied to the lists in the two review files. No I/O. */
import { InputError } from "../../schemas/errors.js";
import type { Disposition, DispositionKind, Quarantined, Queue, Review } from "../../schemas/queue.js";
import { meetsMinPassRate } from "./gate.js";
import { shortId, titleOf } from "./wording.js";

const MIN_PREFIX_CHARS = 6;

/** By its whole id, the start of its id, or its whole name. */
function pick<Item>(items: Item[], typed: string, noun: string, keysOf: (item: Item) => [string, string?]): Item {
  const start = typed.trim().toLowerCase();
  const found = items.filter((item) => {
    const [id, name] = keysOf(item);
    return id === typed || name === typed || (start.length >= MIN_PREFIX_CHARS && id.startsWith(start));
  });
  const [only] = found;
  if (only && found.length === 1) return only;
  if (!only)
    throw new InputError(`There is no ${noun} "${typed}". Give at least ${MIN_PREFIX_CHARS} characters of its id.`);
  const ids = found.slice(0, 10).map((item) => shortId(keysOf(item)[0]));
  throw new InputError(`More than one ${noun} fits "${typed}". Give one of ${ids.join(", ")}.`);
}

export interface Decision extends Review {
  signature: string;
  disposition: DispositionKind;
  until?: string | undefined;
  /** Only these cases of the group. */
  cases?: string[] | undefined;
}

/** The entry for a group's present cases. */
export function dispositionOf(
  queue: Queue,
  { signature, disposition, until, cases, ...review }: Decision,
): Disposition {
  if (until && disposition !== "real-regression") throw new InputError("Only a real-regression takes --until.");
  if (until && until < review.date) throw new InputError(`--until ${until} is in the past.`);
  const group = pick(queue.groups, signature, "group in the queue with the signature", (one) => [one.signature]);
  const ids = new Set(group.caseIds);
  const members = queue.cases.filter(({ id }) => ids.has(id));
  const chosen = cases?.map((typed) => pick(members, typed, "case in the group", ({ id, name }) => [id, name]).id);
  const caseIds = [...new Set(chosen ?? ids)];
  return { signature: group.signature, failure: titleOf(group), disposition, until, ...review, caseIds };
}

/** An earlier entry of the same group keeps only the cases that the new one does not cover. */
export function withDisposition(dispositions: Disposition[], entry: Disposition): Disposition[] {
  const covered = new Set(entry.caseIds);
  const earlier = dispositions.flatMap((old) => {
    if (old.signature !== entry.signature) return old;
    const caseIds = old.caseIds.filter((id) => !covered.has(id));
    return caseIds.length ? { ...old, caseIds } : [];
  });
  return [...earlier, entry];
}

export interface QuarantineChange {
  added: Quarantined[];
  /** Flaky cases that `flaky` left out, because their pass rate fell significantly. */
  fell: Queue["cases"];
}

/** A case that is in quarantine already keeps its date, so that the warning about its age still comes. */
export function quarantineChange(
  queue: Queue,
  held: Quarantined[],
  { cases, flaky, ...review }: Review & { cases: string[]; flaky: boolean },
): QuarantineChange {
  const named = cases.map((typed) => pick(queue.cases, typed, "case in the queue", ({ id, name }) => [id, name]));
  const failing = named.find(({ status }) => status === "failed");
  if (failing) {
    throw new InputError(
      `"${failing.name}" failed every run, and quarantine is for flaky cases. Run it several times, or dispose of its group.`,
    );
  }
  const candidates = flaky ? queue.flaky.filter((one) => !meetsMinPassRate(one)) : [];
  const wanted = new Set([
    ...named.map(({ id }) => id),
    ...candidates.filter(({ fell }) => !fell).map(({ caseId }) => caseId),
  ]);
  const fallen = new Set(candidates.map(({ caseId }) => caseId).filter((id) => !wanted.has(id)));
  for (const { caseId } of held) {
    wanted.delete(caseId);
    fallen.delete(caseId);
  }
  return {
    added: queue.cases.filter(({ id }) => wanted.has(id)).map(({ id, name }) => ({ caseId: id, name, ...review })),
    fell: queue.cases.filter(({ id }) => fallen.has(id)),
  };
}

export function withoutQuarantined(held: Quarantined[], cases: string[]): Quarantined[] {
  const released = new Set(
    cases.map((typed) => pick(held, typed, "case in quarantine", (one) => [one.caseId, one.name])),
  );
  return held.filter((one) => !released.has(one));
}
