import {
  type Alignment,
  type Confusion,
  type Label,
  MIN_RANDOM_LABELS,
  peopleDisagree,
} from "../../schemas/api/calibration.js";
import type { RouteReply } from "../../schemas/api/index.js";
import type { Rate } from "../../schemas/api/measures.js";
import type { VerdictStatus } from "../../schemas/verdict.js";
import { count, counted, interval, percent, share, utcMinute } from "../../text/figures.js";
import { clip, print, printTable } from "../output.js";
import { sampledNote } from "./words.js";

export const statusWords = (status: VerdictStatus): string => status.replaceAll("_", " ");

const estimate = (rate: Rate | null): string => (rate ? `${percent(rate.value)} (${interval(rate)})` : "unknown");
const totalOf = (confusion: Confusion): number => Object.values(confusion).reduce((sum, cell) => sum + cell);

/** For the table of `signals show`. */
export function correctedText({ correctedRate, random, calibrated }: Alignment): string {
  const labels = counted(totalOf(random.confusion), "random label");
  return `${estimate(correctedRate)}, from ${labels}${calibrated ? "" : `; it takes ${MIN_RANDOM_LABELS} to trust it`}`;
}

const answerWords = (match: boolean): string => (match ? "match" : "no match");

/** What follows an answer: the detector's, those of people who disagree, and what else it changed. */
export function viewVerdict(label: RouteReply<"labelSession">): void {
  const { match, verdict, answers, effects } = label;
  if (verdict) {
    const isDecided = verdict.status === "match" || verdict.status === "no_match";
    const style = !isDecided ? undefined : match === (verdict.status === "match") ? "green" : "red";
    const reason = verdict.reason && `. ${clip(verdict.reason, 500)}`;
    print("The detector: ", { text: statusWords(verdict.status), style }, reason);
  }
  if (peopleDisagree(label)) {
    const each = answers.map((answer) => `${clip(answer.actor, 60)} says ${answerWords(answer.match)}`).join(", ");
    print({ text: "People disagree: ", style: "yellow" }, `${each}. It counts as ${answerWords(match)}.`);
  }
  for (const effect of effects) print(effect);
}

export function viewLabels({ labels }: { labels: Label[] }): void {
  const rows = labels.flatMap((label) =>
    label.answers.map(({ match, actor, at, note }, place) => [
      place ? "" : clip(label.sessionId, 60),
      place ? "" : statusWords(label.verdict?.status ?? "pending"),
      answerWords(match) + (match === label.match ? "" : " (overruled)"),
      clip(actor, 40),
      utcMinute(at),
      clip(note, 80),
    ]),
  );
  if (rows.length) printTable(rows, { head: ["SESSION", "DETECTOR", "ANSWER", "BY", "WHEN", "NOTE"] });
  else print("There are no such labels. `signals calibrate ID` draws sessions to label.");
}

export function viewAlignment(alignment: RouteReply<"getAlignment">): void {
  const { id, detectorVersion, labels, unscored, contested, confusion, random, slices } = alignment;
  print({ text: `${id}, detector version ${detectorVersion}: ${counted(labels, "label")}`, style: "bold" });
  if (unscored) print(`${count(unscored)} of them have no answer from this version, and are in no figure below.`);
  if (contested) print(`People disagree on ${count(contested)} of them. See: signals labels ${id} --contested`);
  const cell = (name: keyof Confusion): string => `${count(confusion[name])} (${count(random.confusion[name])} random)`;
  print();
  printTable(
    [
      ["Detector: match", cell("truePositive"), cell("falsePositive")],
      ["Detector: no match", cell("falseNegative"), cell("trueNegative")],
    ],
    { head: ["", "PERSON: MATCH", "PERSON: NO MATCH"] },
  );
  print();
  printTable(
    [
      ["Precision", estimate(random.precision), estimate(alignment.precision)],
      ["Recall", estimate(random.recall), estimate(alignment.recall)],
    ],
    { head: ["", "IN TRAFFIC (95% INTERVAL)", "AMONG ALL LABELS"] },
  );
  print();
  printTable([
    ["Raw rate", estimate(alignment.rate) + sampledNote(alignment.sampling)],
    ["Corrected rate", correctedText(alignment)],
  ]);
  if (!slices.length) return;
  print();
  const rows = slices.map(({ key, labels: evaluated, disagreements: matched, rate }) => [
    clip(key ?? "(unlabelled)", 60),
    share({ matched, evaluated }),
    rate ? interval(rate) : "",
  ]);
  printTable(rows, { head: [alignment.by.toUpperCase(), "DISAGREEMENT", "95% INTERVAL"] });
}
