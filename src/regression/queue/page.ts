/** One file that needs no network. It holds the queue as data, and the script of `queue-page/` draws it. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Queue } from "../../schemas/queue.js";
import { dispositionsIn, membersIn } from "./coverage.js";
import { type GateOptions, gate } from "./gate.js";
import type { PageData, ReviewState } from "./page-data.js";
import { summaryLine } from "./wording.js";

const built = (name: string): string =>
  readFileSync(createRequire(import.meta.url).resolve(`#built/regression/queue-page/${name}`), "utf8");

export function reviewStateOf(queue: Queue, options: GateOptions): ReviewState {
  const [membersOf, entriesOf] = [membersIn(queue), dispositionsIn(options.dispositions)];
  const reviews = queue.groups.map((group) => {
    const entries = membersOf(group).flatMap(({ id, failures }) => failures.flatMap((one) => entriesOf(id, one)));
    const notes = [...new Set(entries)].map(({ disposition, until, reason, reviewer, date, caseIds }) => {
      return { disposition, until, reason, reviewer, date, cases: caseIds.length };
    });
    return [group.signature, notes] as const;
  });
  return {
    builtAt: queue.builtAt,
    gate: gate(queue, options),
    reviews: Object.fromEntries(reviews.filter(([, notes]) => notes.length)),
    quarantine: options.quarantine,
  };
}

/** With a `reviewer`, it is the page of `signals queue review`, which talks to the server that sent it. */
export function renderPage(queue: Queue, options: GateOptions, reviewer?: string): { html: string; policy: string } {
  const script = `${built("page.js")}/*\n${built("licenses.md").replaceAll("\r", "")}*/`;
  const hash = createHash("sha256").update(script).digest("base64");
  const connect = reviewer === undefined ? "" : "; connect-src 'self'";
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'${connect}`;
  const data: PageData = {
    queue: {
      ...queue,
      runs: queue.runs.map((run) => ({ ...run, order: undefined })),
      cases: queue.cases.filter(({ status }) => status !== "passed").map((one) => ({ ...one, answer: undefined })),
    },
    state: reviewStateOf(queue, options),
    flags: options.commands.flags,
    reviewer,
  };
  // With no "<" in it, no text can end the element that holds it.
  const json = JSON.stringify(data).replaceAll("<", "\\u003c");
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Regression queue: ${summaryLine(queue)}</title>
<style>${built("page.css")}</style>
</head>
<body>
<noscript>The gate ${data.state.gate.passed ? "passes" : "blocks"}. ${summaryLine(queue)}. This page needs JavaScript; queue.md and queue.json hold the same queue.</noscript>
<script type="application/json" id="queue">${json}</script>
<script>${script}</script>
</body>
</html>
`;
  return { html, policy };
}
