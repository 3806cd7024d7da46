/** The reference tables come from the code. `npm run manual` writes them again. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { expect, test } from "vitest";
import { GROUPS } from "../../src/cli/groups.js";
import { routes } from "../../src/schemas/api/index.js";
import { Config } from "../../src/schemas/config/index.js";
import { SignalDefinition } from "../../src/schemas/signal.js";

const pathOf = (page: string) => join(import.meta.dirname, "../../docs", page);
const read = (page: string) => readFileSync(pathOf(page), "utf8");
const row = (...cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const prose = (text: string) => text.replace(/<(\w+)>/g, "`<$1>`").replace(/^./, (first) => first.toUpperCase());

async function expectGenerated(page: string, lines: string[]) {
  const text = read(page).replace(
    /(<!-- Generated .*-->\n)[\s\S]*(<!-- End -->)/,
    (_, start, end) => `${start}\n${lines.join("\n")}\n\n${end}`,
  );
  await expect(text).toMatchFileSnapshot(pathOf(page));
}

function sectionsOf(command: Command, above = ""): string[] {
  const name = above + command.name();
  if (command.commands.length) return command.commands.flatMap((below) => sectionsOf(below, `${name} `));
  const help = command.createHelp();
  const isClient = command.options.some(({ long }) => long === "--url");
  const options = command.options.filter(
    ({ long, hidden }) => !hidden && !(isClient && /^--(url|json)$/.test(long ?? "")),
  );
  const rows = [
    ...command.registeredArguments
      .filter((one) => one.description)
      .map((one) => row(`\`${one.name()}\``, prose(help.argumentDescription(one)))),
    ...options.map((one) => row(`\`${one.flags}\``, prose(help.optionDescription(one)))),
  ];
  const usage = `signals ${name} ${command.usage().replace("[options]", "").trim()}`.trim();
  const table = rows.length ? [row("Argument", "Meaning"), "|---|---|", ...rows, ""] : [];
  return [`### ${name}`, "", `\`${usage}\`: ${command.description()}.`, "", ...table];
}

test("the page of commands", async () => {
  const lines = Object.entries(GROUPS).flatMap(([heading, registrations]) => {
    const program = new Command("signals").helpCommand(false);
    for (const register of registrations) register(program);
    const shown = program.createHelp().visibleCommands(program);
    return [`## ${heading.replace(":", "")}`, "", ...shown.flatMap((command) => sectionsOf(command))];
  });
  await expectGenerated("commands.md", lines.slice(0, -1));
});

test("the table of routes", async () => {
  const rows = Object.entries(routes).map(([name, { method, path, scope, summary }]) =>
    row(`\`${method} ${path}\``, `\`${name}\``, scope, summary),
  );
  await expectGenerated("api.md", [row("Route", "Client method", "Scope", "Does"), "|---|---|---|---|", ...rows]);
});

test.each([
  ["reference.md", Config],
  ["signals.md", SignalDefinition],
])("%s names every key of its file", (page, { shape }) => {
  expect(Object.keys(shape).filter((key) => !new RegExp(`\`${key}[\`.]`).test(read(page)))).toEqual([]);
});
