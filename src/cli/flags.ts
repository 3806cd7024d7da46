/** Parsers and options that several commands share. */
import { type Command, InvalidArgumentError } from "commander";

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}

/** Takes 0.05 or 5%. */
export function shareFlag(text: string): number {
  const [, digits, sign] = /^(\d*\.?\d+) ?(%?)$/.exec(text.trim()) ?? [];
  if (digits) return Number(digits) / (sign ? 100 : 1);
  throw new InvalidArgumentError("Give a share such as 0.05 or 5%.");
}

export interface WindowFlags {
  since?: string;
  until?: string;
}

export function withWindow(command: Command): Command {
  return command
    .option("--since <when>", "an age, a date or a time (default: 30d)")
    .option("--until <when>", "the end of the window (default: now)");
}

export interface TrafficFlags {
  environment?: string;
  service?: string;
}

export function withTraffic(command: Command): Command {
  return command
    .option("--environment <name>", "only this environment's sessions (default: all)")
    .option("--service <name>", "only this service's sessions (default: all)");
}

export type SelectionFlags = WindowFlags & TrafficFlags;

export const withSelection = (command: Command): Command => withTraffic(withWindow(command));

/** The flags of `withSelection`, without a command's others. */
export function selectionOf({
  since,
  until,
  environment,
  service,
}: SelectionFlags): Record<keyof SelectionFlags, string | undefined> {
  return { since, until, environment, service };
}
