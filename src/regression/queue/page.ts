/** One file that needs no network. It holds the queue as data, and its script draws only what is opened. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { DISPOSITIONS, type Queue } from "../../schemas/queue.js";
import { bySignature, type GateOptions, type GateResult } from "./gate.js";
import { shortId, summaryLine } from "./wording.js";

const require = createRequire(import.meta.url);
const read = (path: string): string => readFileSync(require.resolve(path), "utf8").replaceAll("\r\n", "\n");

function pageData(queue: Queue, gate: GateResult, { dispositions, quarantine, commands }: GateOptions): object {
  const reviews = bySignature(dispositions);
  const held = new Map(quarantine.map((entry) => [entry.caseId, entry]));
  return {
    ...queue,
    gate,
    groups: queue.groups.map((group) => ({
      ...group,
      shortId: shortId(group.signature),
      reviews: reviews.get(group.signature)?.map((entry) => ({ ...entry, caseIds: undefined })) ?? [],
      commands: DISPOSITIONS.map((kind) => commands.dispose(group.signature, kind)),
    })),
    flaky: queue.flaky.map((one) => ({
      ...one,
      review: held.get(one.caseId),
      command: commands.quarantine(one.caseId),
    })),
    cases: queue.cases.filter(({ status }) => status !== "passed").map((one) => ({ ...one, answer: undefined })),
  };
}

export function renderPage(queue: Queue, gate: GateResult, options: GateOptions): string {
  const diffFolder = dirname(require.resolve("diff/package.json"));
  const diff = `/* jsdiff\n${read(join(diffFolder, "LICENSE"))}*/\n${read(join(diffFolder, "dist/diff.min.js"))}`;
  const script = `${diff};\n${read("../../../assets/queue-page.js")}`;
  const hash = createHash("sha256").update(script).digest("base64");
  // With no "<" in it, no text can end the element that holds it.
  const data = JSON.stringify(pageData(queue, gate, options)).replaceAll("<", "\\u003c");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Regression queue: ${summaryLine(queue)}</title>
<style>${read("../../../assets/queue-page.css")}</style>
</head>
<body>
<noscript>${summaryLine(queue)}. This page needs JavaScript; queue.md and queue.json hold the same queue.</noscript>
<script type="application/json" id="queue">${data}</script>
<script>${script}</script>
</body>
</html>
`;
}
