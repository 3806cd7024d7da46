/** All that a command prints goes through here, so that users' text cannot drive the terminal. */
import { styleText } from "node:util";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it must find
const CONTROLS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

const escaped = (text: string): string =>
  text.replace(CONTROLS, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** One line of at most `width` characters. */
export function clip(text: string, width: number): string {
  const line = escaped(text.replace(/\s+/g, " ").trim());
  return line.length > width ? `${line.slice(0, width - 1).toWellFormed()}…` : line;
}

export type Style = "bold" | "dim" | "red" | "yellow" | "green";

/** Text, or text with a style that shows on a terminal. */
export type Cell = string | { text: string; style: Style | undefined };

const textOf = (cell: Cell): string => escaped((typeof cell === "string" ? cell : cell.text).replaceAll("\r\n", "\n"));

function styled(cell: Cell, text: string): string {
  const style = typeof cell === "string" ? undefined : cell.style;
  return style && process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** Prints the parts as one line. */
export function print(...parts: Cell[]): void {
  process.stdout.write(`${parts.map((part) => styled(part, textOf(part))).join("")}\n`);
}

export function printHeading(text: string): void {
  print("\n", { text, style: "bold" });
}

export function printError(message: string): void {
  process.stderr.write(`${textOf(message)}\n`);
}

export function printWarnings(warnings: string[], indent = ""): void {
  for (const warning of warnings) print(indent, { text: "Note: ", style: "yellow" }, warning);
}

export function printDifference(patch: string): void {
  for (const line of patch.split("\n").filter(Boolean)) {
    print("    ", { text: line, style: line.startsWith("-") ? "red" : line.startsWith("+") ? "green" : undefined });
  }
}

export function printTable(rows: Cell[][], { head, indent = "" }: { head?: string[]; indent?: string } = {}): void {
  const all = head ? [head.map((text): Cell => ({ text, style: "dim" })), ...rows] : rows;
  const lineOf = (cell: Cell): string => textOf(cell).replace(/[\n\t]+/g, " ");
  const widths: number[] = [];
  for (const row of all) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, lineOf(cell).length);
  }
  for (const row of all) {
    const padded = row.map((cell, column) =>
      styled(cell, lineOf(cell).padEnd(column < row.length - 1 ? (widths[column] ?? 0) : 0)),
    );
    process.stdout.write(`${(indent + padded.join("  ")).trimEnd()}\n`);
  }
}

/** Prints the API's reply with --json, and else what `view` makes of it. */
export function printReply<Reply>(options: { json?: boolean }, reply: Reply, view: (reply: Reply) => void): void {
  if (options.json) print(JSON.stringify(reply, null, 2));
  else view(reply);
}

/** One line on standard error that rewrites itself. It shows only on a terminal, and "" clears it. */
export function showProgress(text: string): void {
  const { stderr } = process;
  if (stderr.isTTY) stderr.write(`\r\u001b[K${clip(text, (stderr.columns || 80) - 1)}`);
}

/** Shows what is going on, and for how long, until the work ends. */
export async function whileShowing<Result>(text: string, work: Promise<Result>): Promise<Result> {
  const startMs = Date.now();
  const timer = setInterval(() => showProgress(`${text} (${Math.round((Date.now() - startMs) / 1000)} s)`), 500);
  try {
    return await work;
  } finally {
    clearInterval(timer);
    showProgress("");
  }
}
