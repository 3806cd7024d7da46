/** Where reviews are recorded. The commands and the review page both change the files through here, one at a time. */
import { existsSync, mkdirSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { lock } from "proper-lockfile";
import { InputError, messageOf } from "../../schemas/errors.js";
import type { Disposition, Quarantined, Queue, Review } from "../../schemas/queue.js";
import { counted } from "../../text/figures.js";
import { writeWhole } from "../files.js";
import { datasetsAfter } from "./accept.js";
import {
  type Decision,
  type Disposal,
  disposal,
  type QuarantineChange,
  quarantineChange,
  withoutQuarantined,
} from "./review.js";
import {
  gateOptions,
  type QueueFiles,
  readDispositions,
  readQuarantine,
  readQueue,
  writeDispositions,
  writeQuarantine,
} from "./stored.js";
import { viewFiles, writeViews } from "./views.js";

const LOCK_OPTIONS = {
  realpath: false,
  // The holder renews its lock between steps, and drawing a large page is one step.
  stale: 20_000,
  retries: { retries: 1200, minTimeout: 20, maxTimeout: 100, randomize: true },
};

async function lockFile(file: string): Promise<() => Promise<void>> {
  try {
    mkdirSync(dirname(file), { recursive: true });
    return await lock(file, LOCK_OPTIONS);
  } catch (error) {
    throw new InputError(`Cannot lock ${file}: ${messageOf(error)}.`);
  }
}

/** Runs the change while no other runs, and then redraws the page and the summary that lie beside the queue. */
async function changing<Result>(files: QueueFiles, change: () => Result): Promise<Result> {
  const releases: (() => Promise<void>)[] = [];
  try {
    for (const file of new Set([resolve(files.dispositions), resolve(files.quarantine)]))
      releases.push(await lockFile(file));
    const result = change();
    const { page, summary } = viewFiles(files.queue);
    if (existsSync(files.queue) && [page, summary].some(existsSync))
      writeViews(files.queue, readQueue(files.queue), gateOptions(files));
    return result;
  } finally {
    for (const release of releases) await release();
  }
}

export interface Disposed {
  entry: Disposition;
  /** The answers that it accepts, as the reviewer reads them. */
  accepted: { name: string; said: unknown }[];
  /** What else it did, and what it does not do. */
  notes: string[];
}

function notesOn({ entry, members }: Disposal, earlier: Disposition[], datasets: string[]): string[] {
  const { disposition, until, answers, signature } = entry;
  const unknown = members.filter(({ failures }) => failures.some(({ isAnswerUnknown }) => isAnswerUnknown)).length;
  const unrecorded = new Set(
    earlier
      .filter((old) => old.signature === signature && old.disposition === "acceptable-variation" && !old.answers)
      .flatMap(({ caseIds }) => caseIds),
  );
  const isLeftInDataset = members.some(({ id, failures }) => failures.length === 0 && unrecorded.has(id));
  return [
    ...datasets.map((file) =>
      answers ? `Updated the expected values in ${file}.` : `Took the accepted answers out of ${file}.`,
    ),
    answers && "It covers these answers only. Another answer needs another review.",
    answers &&
      unknown > 0 &&
      `The report does not hold the whole answer of ${counted(unknown, "case")}, so the next run will block again. Record the output as evidence, or change the test.`,
    isLeftInDataset &&
      "The earlier acceptable variation did not record its answers. Take them out of the dataset's `expect` yourself.",
    disposition === "real-regression" &&
      (until ? `It may fail through ${until}.` : "The gate blocks until it is fixed."),
  ].filter((note) => typeof note === "string");
}

/** The reviewer decided on the queue that was built at `builtAt`, and has seen no other. */
function queueAsSeen(file: string, builtAt: string | undefined): Queue {
  const queue = readQueue(file);
  if (builtAt === undefined || builtAt === queue.builtAt) return queue;
  throw new InputError("The queue was built again since this page was drawn. Reload it, and look again.");
}

export function dispose(files: QueueFiles, decision: Decision, builtAt?: string): Promise<Disposed> {
  return changing(files, () => {
    const earlier = readDispositions(files.dispositions);
    const decided = disposal(queueAsSeen(files.queue, builtAt), earlier, decision);
    const { entry, members, dispositions } = decided;
    const datasets = datasetsAfter(decided);
    const writes = [
      ...[...datasets].map(
        ([file, text]) =>
          () =>
            writeWhole(file, text),
      ),
      () => writeDispositions(files.dispositions, dispositions),
    ];
    // Whenever this stops, no dataset passes an answer that the dispositions do not name.
    for (const write of entry.answers ? writes.toReversed() : writes) write();
    const accepted = (entry.answers ? members : []).flatMap(({ id, subject, failures }) =>
      failures.map(({ answer, output, failure }) => ({
        name: subject?.name ?? id,
        said: answer?.output ?? output ?? failure?.message,
      })),
    );
    return { entry, accepted, notes: notesOn(decided, earlier, [...datasets.keys()]) };
  });
}

export function quarantine(
  files: QueueFiles,
  request: Review & { cases: string[]; flaky: boolean },
  builtAt?: string,
): Promise<QuarantineChange> {
  return changing(files, () => {
    const held = readQuarantine(files.quarantine);
    const change = quarantineChange(queueAsSeen(files.queue, builtAt), held, request);
    writeQuarantine(files.quarantine, [...held, ...change.added]);
    return change;
  });
}

/** Gives the entries that it took out. */
export function release(files: QueueFiles, cases: string[]): Promise<Quarantined[]> {
  return changing(files, () => {
    const held = readQuarantine(files.quarantine);
    const kept = withoutQuarantined(held, cases);
    writeQuarantine(files.quarantine, kept);
    return held.filter((entry) => !kept.includes(entry));
  });
}
