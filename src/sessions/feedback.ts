/** A session's scores, from its records and from the API. */
import type { PostedFeedback, SessionRecords } from "../schemas/records.js";
import { Feedback, type Session, type SessionMessage } from "../schemas/session.js";
import { byLogOrder } from "./logs.js";
import { byTime } from "./tree.js";

interface Score extends Omit<PostedFeedback, "scores"> {
  name: string;
  value: number;
  spanId: string;
}

/** Oldest first. */
function scoresIn({ spans, logs, feedback }: SessionRecords): Score[] {
  const scored = [
    ...spans.filter((span) => span.scores).sort(byTime),
    ...logs.filter((log) => log.scores).sort(byLogOrder),
  ];
  const recorded = scored
    .sort((a, b) => a.endMs - b.endMs)
    .flatMap(({ scores = {}, comments = {}, traceId, spanId }) =>
      Object.entries(scores).map(([name, value]) => {
        const comment = Object.hasOwn(comments, name) ? (comments[name] ?? "") : "";
        return { name, value, comment, traceId, spanId, turn: 0 };
      }),
    );
  const posted = feedback.flatMap(({ scores, ...place }) =>
    Object.entries(scores).map(([name, value]) => ({ name, value, spanId: "", ...place })),
  );
  return [...recorded, ...posted];
}

/** Of two scores with one name the later wins: in `scores` wherever they are, and in `feedback` only within a turn. */
export function feedbackOf(records: SessionRecords, messages: SessionMessage[]): Pick<Session, "scores" | "feedback"> {
  const scores = scoresIn(records);
  const said = scores.length ? messages.filter(({ role }) => role !== "system") : [];
  const lastOfTurn = new Map(said.map((message) => [message.turn, message]));
  const turnOfTrace = new Map(said.map(({ traceId, turn }) => [traceId, turn]));
  const turnOfSpan = new Map(said.map(({ spanId, turn }) => [spanId, turn]));
  const feedback = new Map<string, Feedback>();
  for (const { name, value, comment, traceId, spanId, turn: named } of scores) {
    const turn = named || (turnOfSpan.get(spanId) ?? turnOfTrace.get(traceId) ?? 0);
    const rated = lastOfTurn.get(turn) ?? messages.at(-1);
    // A trace that the session does not have is still a place of its own.
    const key = JSON.stringify([name, turn || traceId]);
    feedback.set(key, Feedback.parse({ ...rated, turn, name, value, comment }));
  }
  return {
    scores: Object.fromEntries(scores.map(({ name, value }) => [name, value])),
    feedback: [...feedback.values()].sort((a, b) => a.seq - b.seq || b.turn - a.turn),
  };
}
