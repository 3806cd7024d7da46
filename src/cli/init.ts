import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { examplePath } from "../config/package.js";
import { InputError, messageOf } from "../schemas/errors.js";
import { print, printTable } from "./output.js";

/** A folder that holds only this ignores itself, so the user's own .gitignore needs no edit. */
const IGNORE_DATA = { name: ".signals/.gitignore", text: "# The data of `signals serve`.\n*\n" };

function starterFiles(): { name: string; text: string }[] {
  const names = ["signals.yaml", ...readdirSync(examplePath("starter/signals")).map((name) => `signals/${name}`)];
  return names.map((name) => ({ name, text: readFileSync(examplePath(`starter/${name}`), "utf8") }));
}

/** Gives false, and changes nothing, if the file is there. */
function writeNew(file: string, text: string, folderMode?: number): boolean {
  if (existsSync(file)) return false;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: folderMode });
    writeFileSync(file, text, { flag: "wx" });
    return true;
  } catch (error) {
    throw new InputError(`Cannot write ${file} (${messageOf(error)}). Name another folder: signals init FOLDER.`);
  }
}

function heading(text: string): void {
  print();
  print({ text, style: "bold" });
}

function printCode(code: string): void {
  for (const line of code.trimEnd().split("\n")) print(line && `   ${line}`);
}

function printNextSteps(folder: string): void {
  heading(`1. Start the server${folder === "." ? "" : ` in ${folder}`}`);
  printCode("npx signals serve");
  heading("2. Point your agent at it");
  printCode(
    [
      "export OTEL_EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318",
      "export OTEL_SERVICE_NAME=my-agent",
      'export OTEL_RESOURCE_ATTRIBUTES="service.version=$(git rev-parse --short HEAD)"   # the release',
    ].join("\n"),
  );
  print();
  print("   That is all if it already exports OpenTelemetry spans with message content. If not:");
  for (const [language, file] of Object.entries({ TypeScript: "traced.ts", Python: "traced.py" })) {
    heading(`   ${language}`);
    printCode(readFileSync(examplePath(`instrument/${file}`), "utf8"));
  }
  heading("3. Talk to the agent, and see what arrived");
  printCode("npx signals flush    # skips the wait for sessions to go quiet\nnpx signals status\nnpx signals list");
  print();
  print("No agent at hand? `npx signals demo` shows two weeks of a made-up one.");
}

export function init(folder: string): void {
  const rows = starterFiles().map(({ name, text }) => {
    const file = join(folder, name);
    if (!writeNew(file, text)) return [{ text: "kept", style: "yellow" } as const, file, "It was there already."];
    return [
      { text: "wrote", style: "green" } as const,
      file,
      /^name: (.*)/m.exec(text)?.[1] ?? "Settings and channels",
    ];
  });
  writeNew(join(folder, IGNORE_DATA.name), IGNORE_DATA.text, 0o700);
  printTable(rows);
  printNextSteps(folder);
}
