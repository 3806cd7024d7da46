import { expect, test } from "vitest";
import { parseCounts } from "./counts-file.js";

const read = (text: string, timeZone = "UTC") => parseCounts(text, { file: "c.csv", timeZone });
const HEAD = "time,evaluated,matched\n";
const CLEAN = `${HEAD}2026-01-13T13:00:00Z,1200,12\n2026-01-13T14:00:00Z,600,0\n`;

test("a row is spread over the five-minute buckets that it covers", () => {
  const { buckets, toMs } = read(CLEAN);
  expect(buckets.map(({ evaluated, matched }) => `${matched}/${evaluated}`)).toEqual([
    ...Array(12).fill("1/100"),
    ...Array(12).fill("0/50"),
  ]);
  expect([buckets[0]!.startMs, toMs]).toEqual([Date.UTC(2026, 0, 13, 13), Date.UTC(2026, 0, 13, 15)]);
});

test.each([
  'Matched, Note, TIME, Evaluated\r\n\r\n0,"a, b",2026-01-13 14:00,600\r\n12,,2026-01-13 13:00,"1,200"\r\n,,,\r\n',
  "sep=;\ntime;evaluated;matched\n13.01.2026 13:00;1.200;12,0\n13.01.2026 14:00;600;0",
  "time\tevaluated\tmatched\r1/13/26 1:00 PM\t1200.0\t12\r1/13/26 2:00:00 pm\t600\t0",
  `${HEAD}13/01/2026 13:00,1200,12\n13/01/2026 14:00,600,0`,
  `${HEAD}2026-01-13 14:00:00+01:00,1200,12\n2026/01/13 14:00:00.000 UTC,600,0`,
  `${HEAD}1768309200,1200,12\n1768312800000,600,0`,
  `${HEAD}46035.5416666667,1200,12\n"Jan 13, 2026 2:00 PM",600,0`,
  `${HEAD}2026-01-13 13:00,200,2\n2026-01-13 13:00,1000,10\n2026-01-13 14:00,600,0\n2026-01-13 15:00,,`,
])("%j reads as the clean file", (text) => {
  expect(read(text).buckets).toEqual(read(CLEAN).buckets);
});

test("times with no zone are local, and the repeated hour of autumn is two hours", () => {
  const rows = ["01:00", "02:00", "02:00", "03:00"].map((clock) => `2025-10-26 ${clock},1,0`);
  const { rowsMs } = read(HEAD + rows.join("\n"), "Europe/Berlin");
  expect(rowsMs).toEqual([-1, 0, 1, 2].map((hour) => Date.UTC(2025, 9, 26, hour)));
});

test.each([
  ["", 'no column "time"'],
  ["time,total,matched\n", 'no column "evaluated"'],
  [HEAD, "no counts"],
  [`${HEAD}01/02/2026,5,1`, 'line 2: "01/02/2026" is ambiguous'],
  [`${HEAD}2026-02-30,5,1`, "is not a time"],
  [`${HEAD}2026-01-01,5,1\n2026-01-02,5,6`, "line 3: matched (6) is more than evaluated (5)"],
  [`${HEAD}2026-01-01,5,0.2`, "whole number"],
  [`${HEAD}2026-01-01,5,-1`, "whole number"],
  [`${HEAD}2026-01-01,5,`, "Write 0"],
  [`${HEAD}2026-01-01,1,200,1`, "in quotes"],
  [`${HEAD}"2026-01-01,5,1`, "not valid CSV"],
  [`${HEAD}1971-01-01,5,1\n2026-01-01,5,1`, "five years"],
])("%j is refused: %s", (text, cause) => {
  expect(() => read(text)).toThrow(cause);
});
