/** A digest in words, for a terminal and for a channel. */
import type { Digest } from "../schemas/api/digest.js";
import { counted, share, utcMinute } from "./figures.js";
import { amount } from "./metric.js";

export interface DigestText {
  title: string;
  sections: { heading: string; lines: string[] }[];
  summary: string;
}

const figures = ({ metric, ...counts }: Digest["new"][number]["now"]): string =>
  metric ? `a median of ${amount(metric.p50, metric.unit)}` : share(counts);

export function digestText(digest: Digest): DigestText {
  const { window, steady, uncompared } = digest;
  const named = ({ id, name, owner }: Digest["new"][number]): string =>
    `${name} (${[id, owner].filter(Boolean).join(", ")})`;
  const moved = (entry: Digest["worse"][number]): string =>
    `${named(entry)}: ${figures(entry.now)}, from ${figures(entry.before)}`;
  const sections = [
    { heading: "Needs attention now", lines: digest.open.map((entry) => `${named(entry)}: ${entry.state}`) },
    { heading: "Worse", lines: digest.worse.map(moved) },
    { heading: "Better", lines: digest.better.map(moved) },
    { heading: "New", lines: digest.new.map((entry) => `${named(entry)}: ${figures(entry.now)}`) },
    { heading: "Blind", lines: digest.blind.map((entry) => `${named(entry)}: ${entry.reason}`) },
  ];
  const traffic = [window.service, window.environment].filter(Boolean).join(" in ");
  const unknown = uncompared ? ` For ${counted(uncompared, "signal")} there is no earlier rate to compare with.` : "";
  return {
    title: `Signals digest${traffic && ` for ${traffic}`}, ${utcMinute(window.from)} to ${utcMinute(window.to)}`,
    sections: sections.filter(({ lines }) => lines.length),
    summary: `${counted(steady, "signal")} showed no clear change from the period before.${unknown}`,
  };
}

export function plainDigest({ title, sections, summary }: DigestText): string {
  const parts = sections.map(({ heading, lines }) => [heading, ...lines.map((line) => `- ${line}`)].join("\n"));
  return [title, ...parts, summary].join("\n\n");
}
