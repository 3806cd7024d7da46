/** The correction's arithmetic on many simulated calibrations, with no server. */
import { Random } from "../../src/demo/random.js";
import { correctedRate, weightedRecall } from "../../src/measures/correction.js";
import { wilson } from "../../src/measures/intervals.js";
import { covers, type SCENARIOS } from "./calibration-trials.js";

const SESSIONS = 2000;

export function simulateCalibrations(scenario: (typeof SCENARIOS)[number], labels: number, trials: number) {
  const { trueRate, sensitivity, specificity } = scenario;
  const random = new Random(labels + Math.round(1e6 * trueRate * sensitivity));
  const sums = { corrected: 0, raw: 0, recall: 0, recallKnown: 0, correctedWidth: 0, rawWidth: 0 };
  for (let trial = 0; trial < trials; trial++) {
    const matches: boolean[] = [];
    const rejections: boolean[] = [];
    for (let session = 0; session < SESSIONS; session++) {
      const fails = random.chance(trueRate);
      (random.chance(fails ? sensitivity : 1 - specificity) ? matches : rejections).push(fails);
    }
    const ofMatches = matches.slice(0, Math.ceil(labels / 4));
    const ofRejections = rejections.slice(0, labels - ofMatches.length);
    const [truePositive, falseNegative] = [ofMatches.filter(Boolean).length, ofRejections.filter(Boolean).length];
    const confusion = {
      truePositive,
      falsePositive: ofMatches.length - truePositive,
      falseNegative,
      trueNegative: ofRejections.length - falseNegative,
    };
    const verdicts = { matched: matches.length, evaluated: SESSIONS };
    const [corrected, raw] = [correctedRate(verdicts, confusion)!, wilson(matches.length, SESSIONS)!];
    const recall = weightedRecall(verdicts, confusion);
    sums.corrected += Number(covers(corrected, trueRate));
    sums.raw += Number(covers(raw, trueRate));
    sums.correctedWidth += corrected.high - corrected.low;
    sums.rawWidth += raw.high - raw.low;
    sums.recall += Number(covers(recall, sensitivity));
    sums.recallKnown += Number(recall !== null);
  }
  return {
    corrected: { coverage: sums.corrected / trials, width: sums.correctedWidth / trials },
    raw: { coverage: sums.raw / trials, width: sums.rawWidth / trials },
    recallCoverage: sums.recall / sums.recallKnown,
  };
}
