/** One panel for each tuned scenario: the share of doublings caught against the hours since they began. */
import type { ContestantName } from "./contestants.js";
import { doubling, type Result, type Score } from "./report.js";
import { shareWithin } from "./trials.js";

const LINES: Record<ContestantName, string> = {
  Signals: 'stroke="#0072b2" stroke-width="2.6"',
  Static: 'stroke="#e69f00" stroke-width="1.3"',
  "3-sigma": 'stroke="#009e73" stroke-width="1.3" stroke-dasharray="6 2"',
  Band: 'stroke="#d55e00" stroke-width="1.3" stroke-dasharray="6 2 1 2"',
  Textbook: 'stroke="#cc79a7" stroke-width="1.3"',
  Oracle: 'stroke="#444" stroke-width="1.3" stroke-dasharray="2 2"',
};

const COLUMNS = 4;
const [LEFT, TOP, WIDTH, HEIGHT, GAP_X, GAP_Y] = [52, 96, 186, 120, 30, 58];

const text = (x: number, y: number, words: string, more = ""): string =>
  `<text x="${x}" y="${y}" ${more}>${words}</text>`;

/** The time axis is a square root, so that both minutes and a day can be read. */
const xOf = (hours: number): number => Number((WIDTH * Math.sqrt(hours / 24)).toFixed(1));
const yOf = (share: number): number => Number((HEIGHT * (1 - share)).toFixed(1));

function curve(score: Score): string {
  const points = Array.from({ length: 49 }, (_, step) => 24 * (step / 48) ** 2).map(
    (hours) => `${xOf(hours)},${yOf(shareWithin(doubling(score), hours) || 0)}`,
  );
  return `<polyline points="${points.join(" ")}" fill="none" ${LINES[score.name]}/>`;
}

function panel({ scenario, tuned }: Result, index: number): string {
  const [column, row] = [index % COLUMNS, Math.floor(index / COLUMNS)];
  return [
    `<g transform="translate(${LEFT + column * (WIDTH + GAP_X)} ${TOP + row * (HEIGHT + GAP_Y)})">`,
    text(0, -9, scenario, 'font-weight="bold"'),
    ...[0, 0.5, 1].map((share) => `<path d="M0 ${yOf(share)}h${WIDTH}" stroke="#ddd"/>`),
    ...(column ? [] : [0, 0.5, 1].map((share) => text(-8, yOf(share) + 4, `${share * 100}%`, 'text-anchor="end"'))),
    ...[0, 1, 6, 12, 24].map((hours) => text(xOf(hours), HEIGHT + 16, `${hours} h`, 'text-anchor="middle"')),
    ...tuned.toReversed().map(curve),
    "</g>",
  ].join("\n");
}

export function plotOf(results: Result[]): string {
  const shown = results.filter((result) => result.tuned.length);
  const width = LEFT + COLUMNS * (WIDTH + GAP_X);
  const height = TOP + Math.ceil(shown.length / COLUMNS) * (HEIGHT + GAP_Y) - 24;
  const title = "Doublings caught, by hours since they began, with each rule tuned to one false alarm in 90 days";
  const legend = Object.entries(LINES).map(
    ([name, line], index) =>
      `<path d="M${LEFT + index * 120} 52h30" ${line}/>${text(LEFT + index * 120 + 36, 56, name)}`,
  );
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12" fill="#222">`,
    `<title>${title}</title><rect width="100%" height="100%" fill="#fff"/>`,
    text(LEFT, 28, title, 'font-size="15" font-weight="bold"'),
    ...legend,
    ...shown.map(panel),
    "</svg>\n",
  ].join("\n");
}
