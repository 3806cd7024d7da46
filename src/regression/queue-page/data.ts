/** What the page was given. Only `ReviewState` changes while it is open. */
import { membersIn } from "../queue/coverage.js";
import type { PageData } from "../queue/page-data.js";
import { commandsWith } from "../queue/wording.js";

const data: PageData = JSON.parse(document.getElementById("queue")?.textContent ?? "");

export const { queue, state: firstState, reviewer } = data;
export const commands = commandsWith(data.flags);
export const casesById = new Map(queue.cases.map((one) => [one.id, one]));
export const membersOf = membersIn(queue);
/** Served by `signals queue review`, which records decisions. */
export const isLive = reviewer !== undefined;

export const textOf = (value: unknown): string | undefined =>
  typeof value === "string" ? value : JSON.stringify(value ?? undefined, null, 2);
