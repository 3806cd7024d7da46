/** What a team did before its upgrade, what happens after it, and the questions that both versions are asked. */
import { otlp, TOOL_ERROR, type Turn, turn, turns } from "../support/traffic.js";
import type { Call } from "./versions.js";

const MINUTE_MS = 60_000;
const NOW_MS = Date.now();
const ago = (minutes: number) => NOW_MS - minutes * MINUTE_MS;
const WINDOW = `since=${new Date(ago(3 * 1440)).toISOString()}&until=${new Date(ago(-60)).toISOString()}`;

const SIGNALS = {
  "tool-error": { detector: TOOL_ERROR, alert: { above: 0.5, promote: 0 } },
  disliked: { scope: "'thumbs' in scores", detector: { rule: "scores.thumbs < 1.0" } },
  apology: { detector: { rule: "output.contains('Sorry')" } },
  "many-turns": { detector: { script: "many.js", source: "export default (s) => s.modelCalls.length > 2;" } },
  broken: { detector: { rule: "toolCalls[1].failed" } },
  noise: { detector: { rule: "true" } },
};
const SESSIONS = ["old-0", "old-3", "bad-0", "bad-1", "long", "goes-on"];

const apply = (call: Call, id: string, fields: object) =>
  call(`PUT /api/signals/${id}`, { name: id, definition: `The agent shows ${id}.`, ...fields });
const send = (call: Call, ...list: Turn[]) =>
  call("POST /v1/traces", turns(...list.map((one) => ({ environment: "production", release: "1.1.0", ...one }))));
const many = (length: number, make: (index: number) => Turn) => Array.from({ length }, (_, index) => make(index));

const calmDays = many(24, (index) => ({
  session: `old-${index}`,
  atMs: ago(2 * 1440 - 97 * index),
  release: "1.0.0",
  user: index === 5 ? "leaver" : `user-${index % 7}`,
  model: index % 2 ? "gpt-4o" : "gpt-4o-mini",
  question: `I am pat${index}@shop-mail.com, where is my order?`,
  answer: index % 3 ? "It is on its way." : "Sorry, I cannot tell.",
  tools: index % 8 ? [null] : [null, "not found"],
}));
const outage = many(80, (index) => ({
  session: `bad-${index}`,
  atMs: ago(45 - index / 2),
  user: `user-${index}`,
  tools: index % 10 === 9 ? [null] : ["timeout"],
}));
/** Only its root names its session, and the root comes after the upgrade. */
const rootless = turn({ session: "late-root", atMs: ago(50), environment: "production", tools: ["refused"] });

/** One turn of a conversation whose every model call resends the history. */
function longTurn(index: number) {
  const said = (role: string, at: number) => ({ role, parts: [{ type: "text", content: `${role} line ${at}` }] });
  const history = Array.from({ length: index }, (_, at) => [said("user", at), said("assistant", at)]).flat();
  const fields = { session: "long", trace: `${index}`, environment: "production", release: "1.1.0", user: "talker" };
  const spans = turn({ ...fields, atMs: ago(200 - index), answer: `assistant line ${index}` });
  spans[0]!.attributes["gen_ai.input.messages"] = JSON.stringify([...history, said("user", index)]);
  return spans;
}

export async function beforeTheUpgrade(call: Call) {
  for (const [id, fields] of Object.entries(SIGNALS)) await apply(call, id, fields);
  await send(call, ...calmDays, ...outage, { session: "goes-on", trace: "1", atMs: ago(300), tools: [null] });
  await send(call, { session: "old-1", environment: "staging", atMs: ago(400), tools: ["timeout"] });
  await call("POST /v1/traces", otlp([...[0, 1, 2].flatMap(longTurn), ...rootless.slice(0, -1)]));
  await call("POST /api/flush");
  await call("POST /api/sessions/old-0/scores", { scores: { thumbs: 0 } });
  await call("POST /api/sessions/old-3/scores", { scores: { thumbs: 1, stars: 4.5 } });
  await call("POST /api/sessions/comes-later/scores", { scores: { thumbs: 0 } });
  await call("POST /api/signals/tool-error/labels", { session: "bad-0", match: true, note: "A real timeout." });
  await call("POST /api/signals/tool-error/labels", { session: "bad-1", match: false });
  await call("POST /api/signals/tool-error/cases", { session: ["bad-0", "old-0"] });
  await call("POST /api/signals/tool-error/assign", { owner: "support" });
  await call("POST /api/signals/apology/resolve", { release: "1.1.0", note: "The prompt is mended." });
  await call("POST /api/signals/broken/mute", { for: "24h" });
  await call("POST /api/signals/noise/ignore");
  await call("POST /api/forget", { user: "leaver" });
  await call("POST /api/flush");
  // The quiet period is long, so these are still queued when the server stops.
  await send(call, ...many(3, (index) => ({ session: `queued-${index}`, atMs: ago(4), tools: ["timeout"] })));
  await send(call, { session: "goes-on", trace: "2", atMs: ago(4), tools: ["timeout"] });
  await call("POST /api/sessions/queued-1/scores", { scores: { thumbs: 0 } });
}

/** New traffic that meets the old: each request is counted rightly only if what was stored is understood. */
export async function afterTheUpgrade(call: Call) {
  await send(call, ...calmDays.slice(0, 4));
  await call("POST /v1/traces", otlp([...longTurn(3), ...rootless.slice(-1)]));
  await send(call, { session: "comes-later", atMs: ago(3) });
  await send(call, { session: "of-the-leaver", user: "leaver", atMs: ago(3), tools: ["timeout"] });
  await send(call, { session: "old-5", trace: "2", atMs: ago(3), tools: ["timeout"] });
  await call("POST /api/flush");
}

export const relapse = (call: Call) =>
  send(call, { session: "relapse", release: "1.2.0", atMs: Date.now(), answer: "Sorry again." });

/** Advice is left out, since its wording may improve. So is the order of the list. */
export async function figuresOf(call: Call, sessions: string[] = []) {
  const answers: Record<string, unknown> = {};
  const { signals } = await call(`GET /api/signals?${WINDOW}`);
  for (const summary of signals) answers[`list ${summary.id}`] = summary;
  for (const id of Object.keys(SIGNALS)) {
    for (const by of ["release", "model"]) {
      const { slices, unlabelledShare } = await call(`GET /api/signals/${id}?${WINDOW}&by=${by}`);
      answers[`${id} by ${by}`] = { slices, unlabelledShare };
    }
    answers[`${id} occurrences`] = await call(`GET /api/signals/${id}/occurrences?${WINDOW}&limit=1000`);
  }
  for (const id of [...SESSIONS, ...sessions]) {
    for (const part of ["", "/spans"]) answers[id + part] = await call(`GET /api/sessions/${id}${part}`);
    const { verdicts } = await call(`GET /api/sessions/${id}/verdicts`);
    for (const verdict of verdicts) answers[`${id} ${verdict.signalId}`] = verdict;
  }
  return answers;
}

export async function recordsOf(call: Call) {
  const answers: Record<string, unknown> = {};
  for (const id of Object.keys(SIGNALS)) {
    const { createdAt, file, versions, incidents, resolution, links, history, releases } = await call(
      `GET /api/signals/${id}?${WINDOW}`,
    );
    answers[id] = { createdAt, file, versions, incidents, resolution, links, history, releases };
  }
  const { spans, dialects, sessions, backlog } = await call("GET /api/status");
  return {
    ...answers,
    labels: await call("GET /api/signals/tool-error/labels"),
    cases: await call("GET /api/signals/tool-error/cases"),
    pages: (await call("GET /api/pages")).pages.map(({ text: _, ...page }: { text: string }) => page),
    status: { spans, dialects, sessions: sessions.total, queued: backlog.queued },
  };
}
