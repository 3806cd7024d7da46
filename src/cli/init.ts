import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { examplePath } from "../runtime/package.js";
import { InputError, messageOf } from "../schemas/errors.js";
import { invocation } from "./invocation.js";
import { type Cell, print, printHeading, printTable } from "./output.js";

/** The server's data, and what a test run leaves behind. */
const IGNORED = [".signals/", ".artifacts/", "queue.json", "queue.html", "queue.md"];

const kept = (file: string): Cell[] => [{ text: "kept", style: "yellow" }, file, "It was there already"];

function writeStarter(name: string, folder: string): Cell[] {
  const file = join(folder, name);
  if (existsSync(file)) return kept(file);
  const text = readFileSync(examplePath(`starter/${name}`), "utf8");
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { flag: "wx" });
  return [{ text: "wrote", style: "green" }, file, /^name: (.*)/m.exec(text)?.[1] ?? "Settings and channels"];
}

function extendGitignore(folder: string): Cell[] {
  const file = join(folder, ".gitignore");
  const text = existsSync(file) ? readFileSync(file, "utf8") : "";
  const bare = (line: string): string => line.trim().replace(/^\/|\/$/g, "");
  const listed = new Set(text.split("\n").map(bare));
  const missing = IGNORED.filter((line) => !listed.has(bare(line)));
  if (!missing.length) return kept(file);
  const lines = [...(text && !text.endsWith("\n") ? [""] : []), "# Signals", ...missing, ""];
  appendFileSync(file, lines.join(text.includes("\r\n") ? "\r\n" : "\n"));
  return [{ text: text ? "added to" : "wrote", style: "green" }, file, missing.join(" ")];
}

function printCode(code: string): void {
  for (const line of code.trimEnd().split("\n")) print(line && `   ${line}`);
}

function printNextSteps(folder: string): void {
  const signals = invocation();
  printHeading(`1. Start the server${folder === "." ? "" : ` in ${folder}`}`);
  printCode(`${signals} serve`);
  printHeading("2. Point your agent at it");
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
    printHeading(`   ${language}`);
    printCode(readFileSync(examplePath(`instrument/${file}`), "utf8"));
  }
  printHeading("3. Talk to the agent, and see what arrived");
  printCode(`${signals} flush    # skips the wait for sessions to go quiet\n${signals} status\n${signals} list`);
  print();
  print(`No agent at hand? \`${signals} demo\` shows two weeks of a made-up one.`);
}

/** It overwrites nothing, so it is safe to run again. */
export function init(folder: string): void {
  const names = ["signals.yaml", ...readdirSync(examplePath("starter/signals")).map((name) => `signals/${name}`)];
  try {
    printTable([...names.map((name) => writeStarter(name, folder)), extendGitignore(folder)]);
  } catch (error) {
    throw new InputError(
      `Cannot write in ${resolve(folder)} (${messageOf(error)}). Name another: signals init FOLDER.`,
    );
  }
  printNextSteps(folder);
}
