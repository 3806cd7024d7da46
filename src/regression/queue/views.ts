/** The page and the summary that lie beside a queue. */
import { join, parse } from "node:path";
import type { Queue } from "../../schemas/queue.js";
import { writeWhole } from "../files.js";
import { type GateOptions, type GateResult, gate } from "./gate.js";
import { renderMarkdown } from "./markdown.js";
import { renderPage } from "./page.js";

export function viewFiles(queueFile: string): { page: string; summary: string } {
  const { dir, name } = parse(queueFile);
  return { page: join(dir, `${name}.html`), summary: join(dir, `${name}.md`) };
}

export function writeViews(queueFile: string, queue: Queue, options: GateOptions): GateResult {
  const result = gate(queue, options);
  const { page, summary } = viewFiles(queueFile);
  writeWhole(page, renderPage(queue, options).html);
  writeWhole(summary, renderMarkdown(queue, result));
  return result;
}
