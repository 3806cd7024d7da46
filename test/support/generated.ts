/** Made-up conversations in the shape of `loadAirline()`, for machines that lack that data. The script gives the counts. */
import { fileURLToPath } from "node:url";
import { Random } from "../../src/demo/random.js";
import { loadSignalFiles } from "../../src/signal-files/read.js";
import { otlp, type TestSpan, turn } from "./traffic.js";

const SESSIONS = 450;
const RELEASES = ["1.0.0", "1.1.0", "1.2.0"] as const;

function script() {
  const random = new Random(19);
  const startMs = Date.now() - 20 * 3_600_000;
  return Array.from({ length: SESSIONS }, (_, index) => {
    const labels = {
      session: `made-up-${index}`,
      user: `user-${random.between(0, 70)}`,
      release: random.pick(RELEASES),
    };
    const turns = Array.from({ length: random.between(1, 6) }, (_, number) => ({
      ...labels,
      trace: `turn ${number}`,
      atMs: startMs + index * 150_000 + number * 20_000,
      answer: random.chance(0.2) ? `Sorry, not at turn ${number}.` : `Done at turn ${number}.`,
      tools: Array.from({ length: random.between(0, 4) }, () => (random.chance(0.08) ? "timed out" : null)),
    }));
    return { ...labels, turns, tools: turns.flatMap(({ tools }) => tools) };
  });
}

type Scripted = ReturnType<typeof script>[number];

function countsOf(eligible: Scripted[], occurrencesIn: (session: Scripted) => number) {
  const matched = eligible.filter(occurrencesIn);
  const users = (sessions: Scripted[]) => new Set(sessions.map(({ user }) => user)).size;
  return {
    eligible: eligible.length,
    matched: matched.length,
    occurrences: matched.reduce((sum, session) => sum + occurrencesIn(session), 0),
    eligibleUsers: users(eligible),
    affectedUsers: users(matched),
    matchedByRelease: Object.fromEntries(
      RELEASES.map((name) => [name, matched.filter(({ release }) => release === name).length]),
    ),
  };
}

export async function loadGenerated() {
  const sessions = script();
  const turns = sessions.flatMap((session) => session.turns);
  const signalsFolder = fileURLToPath(new URL("generated-signals", import.meta.url));
  return {
    signalsFolder,
    signals: (await loadSignalFiles([signalsFolder])).map((file) => file.definition),
    expected: {
      sessions: sessions.length,
      traces: turns.length,
      signals: {
        "tool-error": countsOf(sessions, ({ tools }) => tools.filter(Boolean).length),
        "gives-up": countsOf(
          sessions.filter(({ tools }) => tools.length),
          (session) => Number(session.turns.at(-1)?.answer.startsWith("Sorry")),
        ),
      },
    },
    spans: (): Iterable<object> => turns.flatMap(turn),
    *requests(spans: Iterable<object>, size = 512): Generator<string> {
      const all = [...spans] as TestSpan[];
      for (let from = 0; from < all.length; from += size) yield otlp(all.slice(from, from + size));
    },
  };
}
