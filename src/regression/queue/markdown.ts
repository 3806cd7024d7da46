/** The summary for a pull request. */

import type { Queue } from "../../schemas/queue.js";
import { counted, percent } from "../../text/figures.js";
import { blockersFirst, type GateResult } from "./gate.js";
import { noveltyOf, passHatKLine, shortId, summaryLine, titleOf } from "./wording.js";

/** With these limits, the text stays well inside the 65,536 characters of a GitHub comment. */
const MAX_ROWS = 20;
const MAX_CHARS = 200;

/** In a code span, a model's text cannot mention a person, load an image or end a table cell. */
function code(text: string): string {
  const line = text.replace(/\s+/g, " ").replaceAll("`", "'").replaceAll("|", "¦").trim() || "-";
  return `\`${line.length > MAX_CHARS ? `${line.slice(0, MAX_CHARS).toWellFormed()}…` : line}\``;
}

function firstOf<Item>(items: Item[], line: (item: Item) => string): string[] {
  const rest = items.length > MAX_ROWS ? ["", `And ${items.length - MAX_ROWS} more, in queue.html.`] : [];
  return [...items.slice(0, MAX_ROWS).map(line), ...rest, ""];
}

function table<Item>(head: string[], items: Item[], cells: (item: Item) => (string | number)[]): string[] {
  if (items.length === 0) return [];
  const row = (values: (string | number)[]): string => `| ${values.join(" | ")} |`;
  return [row(head), row(head.map(() => "---")), ...firstOf(items, (item) => row(cells(item)))];
}

export function renderMarkdown(queue: Queue, result: GateResult): string {
  const { passed, blockers, warnings } = result;
  const blocked = new Set(blockers.map(({ subject }) => subject));
  const verdict = (subject: string): string => (blocked.has(subject) ? "**blocks**" : "cleared");
  const { fixed, passHatK } = queue.summary;
  const figures = [
    summaryLine(queue),
    fixed && `${counted(fixed, "case")} fixed`,
    passHatK.length > 1 && passHatKLine(queue),
  ];
  return [
    `### Regression queue: ${passed ? "the gate passes" : "the gate blocks"}`,
    "",
    `${figures.filter(Boolean).join(". ")}.`,
    "",
    ...table(
      ["Run", "Problem"],
      queue.runs.filter(({ problem }) => problem),
      ({ report, problem = "" }) => [code(report), code(problem)],
    ),
    ...table(
      ["Group", "State", "Cases", "Failure", "Gate"],
      blockersFirst(queue.groups, result, ({ signature }) => signature),
      (group) => [
        code(shortId(group.signature)),
        group.newCases ? `**${noveltyOf(group)}**` : group.state,
        group.count,
        code(titleOf(group)),
        verdict(group.signature),
      ],
    ),
    ...table(
      ["Flaky case", "Name", "Passes", "Needs", "Before", "Gate"],
      blockersFirst(
        queue.cases.filter(({ status }) => status === "flaky"),
        result,
        ({ id }) => id,
      ),
      ({ id, name, passes, runs, minPassRate, previous }) => [
        code(shortId(id)),
        code(name),
        `${passes}/${runs}`,
        percent(minPassRate ?? 1),
        previous ? `${previous.passes}/${previous.runs}` : "",
        verdict(id),
      ],
    ),
    ...(warnings.length ? firstOf(warnings, (warning) => `- Warning: ${code(warning)}`) : []),
  ].join("\n");
}
