/** One person's way through a draw. The browser keeps it, so that a reload goes on where they were. */
import { useEffect, useRef, useState } from "preact/hooks";
import { z } from "zod";
import type { RouteReply } from "../../../schemas/api/index.js";
import type { SignalDetail } from "../../../schemas/api/signals.js";
import { HOUR_MS } from "../../../schemas/time.js";
import { toast } from "../../components/toast.js";
import { call, type Task, useTask, useTraffic } from "../../state/api.js";
import { useStored } from "../../state/stored.js";

/** The server holds a draw for its person this long. After that, others may have labelled its sessions. */
const HELD_MS = HOUR_MS;

const Progress = z.object({
  /** What the sessions were drawn for. */
  drawnFor: z.string(),
  sessionKeys: z.array(z.string()),
  /** One for each session so far: whether it was answered, or skipped. */
  answered: z.array(z.boolean()),
  atMs: z.number(),
});

export interface Round {
  /** Undefined until the draw has come. */
  sessionKeys: string[] | undefined;
  place: number;
  labelled: number;
  /** The label of the session before this one, if it was given on this visit. */
  last: RouteReply<"labelSession"> | undefined;
  /** The note of an answer that was taken back, to start from. */
  note: string;
  task: Task;
  draw(): void;
  advance(label?: RouteReply<"labelSession">): void;
  /** Goes back one session, and takes its answer back. */
  undo(): void;
}

export function useRound({ id, detectorVersion }: SignalDetail, actor: string, onChange: () => void): Round {
  const traffic = useTraffic();
  const drawnFor = JSON.stringify([detectorVersion, actor, traffic]);
  const [stored, store] = useStored(`round.${id}`, Progress);
  const isUsable = useRef(stored !== undefined && Date.now() - stored.atMs < HELD_MS);
  const progress = isUsable.current && stored?.drawnFor === drawnFor ? stored : undefined;
  const [last, setLast] = useState<Round["last"]>();
  const [note, setNote] = useState("");
  const task = useTask();
  const answered = progress?.answered ?? [];

  function draw(): void {
    task.run(async () => {
      const { reviews } = await call("drawReviews", { id, ...traffic });
      isUsable.current = true;
      store({ drawnFor, sessionKeys: reviews.map(({ sessionKey }) => sessionKey), answered: [], atMs: Date.now() });
    });
  }
  useEffect(() => {
    if (!progress?.sessionKeys.length) draw();
  }, [drawnFor]);

  function move(to: boolean[], label: Round["last"], startingNote = ""): void {
    if (progress) store({ ...progress, answered: to, atMs: Date.now() });
    setLast(label);
    setNote(startingNote);
    onChange();
  }

  async function takeBack(): Promise<void> {
    const session = progress?.sessionKeys[answered.length - 1];
    if (!session) return;
    if (!answered.at(-1)) return move(answered.slice(0, -1), undefined);
    const [label] = (await call("listLabels", { id, session })).labels;
    const { effects } = await call("withdrawLabel", { id, session });
    toast(["Your answer is taken back.", ...effects].join(" "));
    move(answered.slice(0, -1), undefined, label?.answers.find((answer) => answer.actor === actor)?.note);
  }

  return {
    sessionKeys: progress?.sessionKeys,
    place: answered.length,
    labelled: answered.filter(Boolean).length,
    last,
    note,
    task,
    draw,
    advance: (label) => move([...answered, label !== undefined], label),
    undo: () => task.run(takeBack),
  };
}
