/** Reads and writes `queue.json`, `dispositions.json` and `quarantine.json`. */
import { existsSync } from "node:fs";
import { InputError } from "../../schemas/errors.js";
import { DISPOSITIONS, type Disposition, QUEUE_FORMAT, type Quarantined, type Queue } from "../../schemas/queue.js";
import { byText, parseJson, readWhole, writeWhole } from "../files.js";
import { DISPOSITIONS_FILE, QUARANTINE_FILE, QUEUE_FILE } from "../paths.js";
import type { GateOptions } from "./gate.js";
import {
  anything,
  day,
  filledText,
  flag,
  list,
  number,
  oneOf,
  optional,
  orElse,
  record,
  type Shape,
  text,
} from "./shape.js";
import { commandsWith } from "./wording.js";

const format: Shape<typeof QUEUE_FORMAT> = orElse(oneOf([QUEUE_FORMAT]), QUEUE_FORMAT);
const words = orElse(text, "");
const count = orElse(number, 0);
const state = oneOf(["new", "persistent"]);
const listOrNone = <Item>(item: Shape<Item>): Shape<Item[]> => orElse<Item[], Item[]>(list(item), []);

const signatureVersion = oneOf([1, 2]);
const answer = optional(record({ output: text, toolCalls: list(record({ name: text, arguments: anything })) }));

const QueueShape: Shape<Queue> = record({
  format,
  signatureVersion: orElse(signatureVersion, 1),
  builtAt: words,
  summary: record({
    cases: number,
    passed: number,
    failed: number,
    flaky: number,
    skipped: count,
    fixed: count,
    missing: count,
    passHatK: listOrNone(number),
  }),
  runs: listOrNone(record({ report: text, cases: number, problem: optional(text), order: optional(list(text)) })),
  groups: list(
    record({
      signature: text,
      state,
      count: number,
      newCases: count,
      caseIds: list(text),
      assertion: words,
      errorClass: words,
      message: words,
    }),
  ),
  flaky: list(
    record({ caseId: text, passes: count, runs: count, minPassRate: optional(number), fell: orElse(flag, false) }),
  ),
  cases: listOrNone(
    record({
      id: text,
      suite: text,
      name: text,
      status: oneOf(["passed", "failed", "flaky"]),
      passes: number,
      runs: number,
      dataset: optional(text),
      answer,
      others: optional(list(record({ signature: text, answer }))),
    }),
  ),
});

const review = { reason: filledText, reviewer: filledText, date: day };
export const dispositionKind = oneOf(DISPOSITIONS);

const Dispositions: Shape<{ dispositions: Disposition[] }> = record({
  format,
  dispositions: list(
    record({
      signature: text,
      signatureVersion: optional(signatureVersion),
      failure: words,
      disposition: dispositionKind,
      until: optional(day),
      ...review,
      caseIds: list(text),
      answers: optional(
        list(record({ caseId: text, fingerprint: text, dataset: optional(text), answer, replaced: optional(text) })),
      ),
      except: optional(list(text)),
    }),
  ),
});

const Quarantine: Shape<{ cases: Quarantined[] }> = record({
  format,
  cases: list(record({ caseId: text, name: words, ...review })),
});

function read<Value>(file: string, shape: Shape<Value>): Value {
  return shape(parseJson(readWhole(file), file), `${file}:`);
}

export function readQueue(file: string): Queue {
  if (!existsSync(file)) {
    throw new InputError(`There is no ${file}. Make it with \`signals queue build\`, or name another with --queue.`);
  }
  const queue = read(file, QueueShape);
  if (queue.signatureVersion > 1) return queue;
  // Release 0.1.0 took no fingerprints, so an answer that is accepted in its queue is accepted for that queue alone.
  for (const one of queue.cases) if (one.signature) one.fingerprint = `run-${queue.builtAt}`;
  return queue;
}

export const readDispositions = (file: string): Disposition[] =>
  existsSync(file) ? read(file, Dispositions).dispositions : [];

export const readQuarantine = (file: string): Quarantined[] => (existsSync(file) ? read(file, Quarantine).cases : []);

export interface QueueFiles {
  queue: string;
  dispositions: string;
  quarantine: string;
}

export function gateOptions(files: QueueFiles): GateOptions {
  const usual = { queue: QUEUE_FILE, dispositions: DISPOSITIONS_FILE, quarantine: QUARANTINE_FILE };
  const names = (["queue", "dispositions", "quarantine"] as const).filter((name) => files[name] !== usual[name]);
  return {
    dispositions: readDispositions(files.dispositions),
    quarantine: readQuarantine(files.quarantine),
    commands: commandsWith(names.flatMap((name) => [`--${name}`, files[name]])),
    nowMs: Date.now(),
  };
}

export const writeQueueJson = (file: string, queue: Queue): void =>
  writeWhole(file, `${JSON.stringify(queue, null, 1)}\n`);

function write(file: string, content: object): void {
  writeWhole(file, `${JSON.stringify({ format: QUEUE_FORMAT, ...content }, null, 2)}\n`);
}

// Hashes spread the entries over the file, so that two branches seldom add theirs at the same place.

export function writeDispositions(file: string, dispositions: Disposition[]): void {
  const sorted = dispositions
    .map((entry) => ({ ...entry, caseIds: entry.caseIds.toSorted() }))
    .sort((a, b) => byText(a.signature, b.signature) || byText(a.caseIds[0] ?? "", b.caseIds[0] ?? ""));
  write(file, { dispositions: sorted });
}

export function writeQuarantine(file: string, cases: Quarantined[]): void {
  write(file, { cases: cases.toSorted((a, b) => byText(a.caseId, b.caseId)) });
}
