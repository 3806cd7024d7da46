/** How well grouping by meaning recovers the airline tasks. Run: SIGNALS_TEST_DATA=… npx tsx bench/discovery.ts */
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { clusterVectors } from "../src/discovery/clusters.js";
import { createEmbedder } from "../src/discovery/embeddings.js";
import { complaintOf } from "../src/discovery/failures.js";
import { Session } from "../src/schemas/session.js";
import { percent } from "../src/text/figures.js";

interface Run {
  task_id: number;
  reward: number;
  traj: { role: string; content: string | null }[];
}

const file = `${process.env.SIGNALS_TEST_DATA}/data/tau-airline/gpt-4o-airline.json.gz`;
const all: Run[] = JSON.parse(gunzipSync(readFileSync(file)).toString());
const hasError = ({ traj }: Run): boolean => traj.some((m) => m.role === "tool" && m.content?.startsWith("Error"));
const runs = all.filter((run) => run.reward < 0.5 && !hasError(run));

function gistOf({ traj }: Run): string {
  const messages = traj.flatMap(({ role, content }) => (content ? [{ role, text: content }] : []));
  const output = messages.findLast(({ role }) => role === "assistant")?.text;
  return complaintOf("", Session.parse({ messages, output })).gist;
}

const pairsOf = (members: Run[]): boolean[] =>
  members.flatMap((a, index) => members.slice(index + 1).map((b) => a.task_id === b.task_id));

const clusters = await clusterVectors(await createEmbedder({}).embed(runs.map(gistOf)));
const grouped = clusters.flatMap((cluster) => pairsOf(cluster.flatMap((index) => runs[index] ?? [])));
const [right, alike] = [grouped.filter(Boolean).length, pairsOf(runs).filter(Boolean).length];
console.log(`${runs.length} sessions, ${clusters.filter((cluster) => cluster.length > 1).length} groups`);
console.log(`Pairs in one group that are trials of one task: ${percent(right / grouped.length)}`);
console.log(`Pairs of trials of one task that are in one group: ${percent(right / alike)}`);
