/** A brief as a prompt. All that comes from traffic, release names included, is written as inert JSON. */
import { stringify } from "yaml";
import type { Brief, BriefSample } from "../../schemas/api/dispatch.js";
import type { SignalDetail } from "../../schemas/api/signals.js";
import { counted, interval, percent, share, utcMinute } from "../../text/figures.js";
import { spread } from "../../text/metric.js";
import { cutMiddle } from "./samples.js";
import { inertJson, UNTRUSTED_NOTICE, untrustedBlock } from "./untrusted.js";

type Facts = Omit<Brief, "text">;

const MAX_LABEL = 100;
const MAX_SLICES = 8;
const MAX_SCRIPT = 8000;

const label = (key: string | null): string => (key === null ? "(unlabelled)" : inertJson(cutMiddle(key, MAX_LABEL)));

const period = ({ from, to }: { from: string; to: string }): string => `from ${utcMinute(from)} to ${utcMinute(to)}`;

function fenced(language: string, code: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${code.trimEnd()}\n${fence}`;
}

function figureLines({ signal, figures, rise, concentration }: Facts, detail: SignalDetail): string[] {
  const { resolution, links, metric, metricUnit, correctedRate } = detail;
  const { window, rate, occurrences, affectedUsers } = figures;
  const baseline =
    typeof rise?.baselineRate === "number" ? `, against a baseline of ${percent(rise.baselineRate)}` : "";
  const fixes = links.filter(({ kind }) => kind === "fix").map(({ url }) => url);
  const fix = [resolution?.release && `release ${label(resolution.release)}`, ...fixes];
  return [
    `State: ${signal.state}. Priority: ${signal.priority}. Owner: ${signal.owner || "nobody"}.`,
    rise && `The page counted ${share(rise)}${metric ? " unusually high sessions" : ""} ${period(rise)}${baseline}.`,
    `Sessions ${period(window)}: ${metric ? spread(metric, metricUnit) : share(figures)}${rate ? `, 95% interval ${interval(rate)}` : ""}.`,
    correctedRate && `Corrected for the detector's errors: ${percent(correctedRate.value)}.`,
    !metric && `${counted(occurrences, "occurrence")}, affecting ${counted(affectedUsers, "user")}.`,
    concentration
      ? `Concentrated in ${concentration.by} ${label(concentration.key)}: ${share(concentration)}, ` +
        `against ${share(concentration.rest)} elsewhere.`
      : "No slice stands out.",
    resolution && `Resolved at ${utcMinute(resolution.at)}${["", ...fix.filter(Boolean)].join(", ")}.`,
    `Detector version ${signal.detectorVersion}, run on ${percent(signal.sampling)} of the sessions in scope.`,
  ].flatMap((line) => (line ? `- ${line}` : []));
}

function releaseLines({ slices, metricUnit }: SignalDetail): string[] {
  const worst = slices
    .toSorted((a, b) => b.matched - a.matched || (b.metric?.p50 ?? 0) - (a.metric?.p50 ?? 0))
    .slice(0, MAX_SLICES);
  if (!worst.some(({ key }) => key !== null)) return [];
  return [
    "- By release:",
    ...worst.map(
      (slice) => `  - ${label(slice.key)}: ${slice.metric ? spread(slice.metric, metricUnit) : share(slice)}`,
    ),
  ];
}

function detectorBlocks({ file: { scope, detector, replay } }: SignalDetail): string[] {
  if (!detector) return ["It has no detector: people's labels decide."];
  const { source, ...named } = detector;
  const yaml = stringify({ scope, detector: named, replay: replay.expect ? replay : undefined }, { lineWidth: 0 });
  return [fenced("yaml", yaml), ...(source ? [fenced("ts", cutMiddle(source, MAX_SCRIPT))] : [])];
}

function sampleBlock({ sessionId, url, release, reason, omitted, steps }: BriefSample, index: number): string {
  const gap = (count: number): object[] => (count ? [{ omittedSteps: count }] : []);
  const lines = [
    { session: cutMiddle(sessionId, MAX_LABEL), release: cutMiddle(release, MAX_LABEL), reason: reason || undefined },
    ...gap(omitted.before),
    ...steps.map(({ kind, by, text, matched }) => ({ matched: matched || undefined, kind, by, text })),
    ...gap(omitted.after),
  ];
  return `### Sample ${index + 1}\n\n${url}\n\n${untrustedBlock(lines)}`;
}

export function briefText(brief: Facts, detail: SignalDetail): string {
  const { signal, untrustedSamples, proof } = brief;
  const samples = untrustedSamples.length
    ? [
        `${UNTRUSTED_NOTICE} The same goes for the quoted names above. "matched" marks what the detector points at.`,
        ...untrustedSamples.map(sampleBlock),
      ]
    : ["No matched session of this window is stored."];
  const paragraphs = [
    `# Fix this failure of our LLM agent: ${signal.name}`,
    signal.definition,
    `Find the cause in this repository, and fix it. Signals tracks the failure as \`${signal.id}\`: ${signal.url}`,
    "## Figures",
    [...figureLines(brief, detail), ...releaseLines(detail)].join("\n"),
    "## How it is detected",
    ...detectorBlocks(detail),
    "## Sample conversations",
    ...samples,
    "## Prove the fix",
    fenced("sh", proof.join("\n")),
    "The first command writes failing production sessions to the dataset. The second replays them against the " +
      "agent in this checkout: it should fail before your change and exit with 0 after it. Commit the dataset with " +
      "the fix. Change the agent, never the signal or its cases, and leave resolving the signal to its owner.",
  ];
  return `${paragraphs.join("\n\n")}\n`;
}
