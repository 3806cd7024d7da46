import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HOUR_MS, iso } from "../../src/schemas/time.js";
import { runCli } from "../support/cli.js";
import { tempFolder } from "../support/server.js";

test("backtest --counts finds a rise and a creep in a spreadsheet's file, with no server", async () => {
  const cwd = tempFolder();
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const rows = Array.from({ length: 80 * 24 }, (_, hour) => {
    const times = hour >= 480 && hour < 486 ? 5 : 1 + Math.max(0, hour / 24 - 50) / 28;
    return `${iso(Date.UTC(2026, 3, 1) + hour * HOUR_MS).slice(0, 16)};1000;${Math.round(10 * times)}`;
  });
  writeFileSync(join(cwd, "counts.csv"), `\ufeffTime;Evaluated;Matched\r\n${rows.join("\r\n")}\r\n`);
  const args = ["backtest", "--counts", "counts.csv", "--time-zone", "Europe/Berlin", "--json"];
  const { code, stdout } = await runCli(args, { cwd });
  expect(code).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    evaluated: 1_920_000,
    incidents: [
      { cause: "rise", risingSince: "2026-04-20T22:00:00.000Z", openedAt: "2026-04-20T23:00:00.000Z" },
      { cause: "creep", closedAt: null },
    ],
  });
});
