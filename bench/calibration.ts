/**
 * How often the corrected and the raw 95% intervals cover the true rate: first the arithmetic alone, and then whole
 * calibrations on a real server with a mock judge. Run: npx tsx bench/calibration.ts [ROUNDS ON THE SERVER]
 */
import { advanceBackfills } from "../src/detectors/backfill.js";
import { HOUR_MS } from "../src/schemas/time.js";
import { percent } from "../src/text/figures.js";
import { covers, judgeMatches, reallyFails, SCENARIOS } from "../test/support/calibration-trials.js";
import { startMockJudge, verdict } from "../test/support/mock-judge.js";
import { signalOf, startTestServer } from "../test/support/server.js";
import { simulateCalibrations } from "../test/support/simulated-calibration.js";
import { turns } from "../test/support/traffic.js";

const SESSIONS = 300;
const trials = Array.from({ length: Number(process.argv[2] ?? 10) }).flatMap((_, round) =>
  SCENARIOS.map((scenario, index) => ({ ...scenario, seed: `trial-${round}-${index}` })),
);

const range = (shares: number[]) => `${percent(Math.min(...shares))} to ${percent(Math.max(...shares))}`;

for (const labels of [50, 100, 200]) {
  const results = SCENARIOS.map((scenario) => simulateCalibrations(scenario, labels, 4000));
  for (const name of ["corrected", "raw"] as const) {
    const coverage = range(results.map((result) => result[name].coverage));
    console.log(`${labels} labels, ${name}: covers ${coverage}, width ${range(results.map((one) => one[name].width))}`);
  }
}

const mock = await startMockJudge();
const server = await startTestServer({ config: { judge: { ...mock.settings, concurrency: 32 } } });
const { api } = server;
const covered = { corrected: 0, raw: 0 };
try {
  const atMs = Date.now() - HOUR_MS;
  await server.send(
    turns(...Array.from({ length: SESSIONS }, (_, n) => ({ session: `s${n}`, answer: `s${n}`, atMs }))),
  );
  await api.flush();
  for (const trial of trials) {
    const id = trial.seed;
    mock.reset();
    mock.answer = ({ conversation }) => verdict(judgeMatches(trial, /"(s\d+)"/.exec(conversation)?.[1] ?? ""));
    await api.applySignal(signalOf({ id, detector: { judge: { rubric: "Fails." } } }));
    await api.startBackfill({ id });
    while (await advanceBackfills(server.context));
    await api.flush();
    for (const { sessionId, draw } of (await api.drawReviews({ id })).reviews) {
      if (draw === "random") await api.labelSession({ id, session: sessionId, match: reallyFails(trial, sessionId) });
    }
    const { rate, correctedRate } = await api.getAlignment({ id });
    covered.corrected += Number(covers(correctedRate, trial.trueRate));
    covered.raw += Number(covers(rate, trial.trueRate));
    await api.ignoreSignal({ id });
  }
} finally {
  await server.close();
  await mock.close();
}
console.log(
  `On the server, of ${trials.length} trials: corrected covers ${covered.corrected}, raw covers ${covered.raw}`,
);
