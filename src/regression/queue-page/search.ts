import type { CaseFailure, Group, QueueCase } from "../../schemas/queue.js";
import { failuresOf, type Member } from "../queue/coverage.js";
import { titleOf } from "../queue/wording.js";
import { casesById, membersOf, queue } from "./data.js";

export interface FoundGroup {
  group: Group;
  members: Member[];
}

/** All that the value says, without the escapes that JSON would put in it. */
function wordsIn(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value ?? "");
  return Object.entries(value)
    .map(([key, item]) => `${Array.isArray(value) ? "" : key} ${wordsIn(item)}`)
    .join(" ");
}

function searchText(subject: QueueCase | undefined, failures: CaseFailure[], title = ""): string {
  const { id, suite, name, input, baseline, expected, source = {}, dataset } = subject ?? {};
  const shown = failures.map(({ signature, failure = {}, output }) => [signature, Object.values(failure), output]);
  return wordsIn([
    title,
    id,
    suite,
    name,
    input,
    baseline,
    expected,
    Object.values(source),
    dataset,
    shown,
  ]).toLowerCase();
}

const groups: FoundGroup[] = queue.groups.map((group) => ({ group, members: membersOf(group) }));
const flaky = queue.flaky.flatMap(({ caseId }) => casesById.get(caseId) ?? []);
const texts = new Map<object, string>();

/** The cases that have every word, in their own text or in their group's title. */
export function search(typed: string): { groups: FoundGroup[]; flaky: QueueCase[] } {
  const words = typed.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return { groups, flaky };
  function has(row: object, read: () => string): boolean {
    const text = texts.get(row) ?? read();
    texts.set(row, text);
    return words.every((word) => text.includes(word));
  }
  return {
    groups: groups
      .map(({ group, members }) => ({
        group,
        members: members.filter((one) => has(one, () => searchText(one.subject, one.failures, titleOf(group)))),
      }))
      .filter(({ members }) => members.length > 0),
    flaky: flaky.filter((one) => has(one, () => searchText(one, failuresOf(one)))),
  };
}
