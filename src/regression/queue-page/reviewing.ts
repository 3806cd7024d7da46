/** The state of the review, and on the page of `signals queue review` the requests that change it. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { messageOf } from "../../schemas/errors.js";
import type { Blocker } from "../queue/gate.js";
import type { ReviewAction, ReviewReply, ReviewState } from "../queue/page-data.js";
import { firstState, isLive, queue } from "./data.js";
import type { Question } from "./decision-dialog.js";

const POLL_MS = 2000;
const GONE = "`signals queue review` does not answer, so this verdict may be out of date. Start it again.";

export interface Reviewing {
  state: ReviewState;
  blockersOf(subject: string): Blocker[];
  /** What the dialog is asking about. */
  question: Question | undefined;
  ask(question: Question | undefined): void;
  /** Throws what the reviewer must read. */
  send(action: ReviewAction): Promise<void>;
  release(caseId: string): void;
  /** What the last action did. */
  notes: string[];
  trouble: string | undefined;
}

async function request(path: string, options: RequestInit): Promise<Response> {
  const response = await fetch(path, options).catch(() => Promise.reject(new Error(GONE)));
  if (response.status >= 400) throw new Error((await response.json()).error);
  return response;
}

export function useReviewing(): Reviewing {
  const [state, setState] = useState(firstState);
  const [question, ask] = useState<Question | undefined>(undefined);
  const [notes, setNotes] = useState<string[]>([]);
  const [trouble, setTrouble] = useState<string | undefined>(undefined);
  const version = useRef("");

  // Commands and editors change the same files.
  useEffect(() => {
    if (!isLive) return;
    async function poll(): Promise<void> {
      const response = await request("state", { headers: { "if-none-match": version.current } });
      setTrouble(undefined);
      if (response.status === 304) return;
      const next: ReviewState = await response.json();
      if (next.builtAt !== queue.builtAt) return location.reload();
      version.current = response.headers.get("etag") ?? "";
      setState(next);
    }
    const timer = setInterval(() => poll().catch((error) => setTrouble(messageOf(error))), POLL_MS);
    return () => clearInterval(timer);
  }, []);

  async function send(action: ReviewAction): Promise<void> {
    const body = JSON.stringify({ ...action, builtAt: queue.builtAt });
    const response = await request("review", { method: "POST", headers: { "content-type": "application/json" }, body });
    const reply: ReviewReply = await response.json();
    version.current = "";
    setState(reply.state);
    setNotes(["Recorded.", ...reply.notes]);
  }

  const blockers = useMemo(() => Map.groupBy(state.gate.blockers, ({ subject }) => subject), [state]);
  return {
    state,
    blockersOf: (subject) => blockers.get(subject) ?? [],
    question,
    ask,
    send,
    release: (id) => void send({ action: "release", cases: [id] }).catch((error) => setNotes([messageOf(error)])),
    notes,
    trouble,
  };
}
