import { statfsSync } from "node:fs";

/** Less than one large export needs. */
const LEAST_FREE_BYTES = 16 * 2 ** 20;

export function freeBytes(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

export const FULL_DISK = "The disk is full. Free some space, or shorten retention.content.";

export const diskProblem = (folder: string): string | undefined =>
  freeBytes(folder) < LEAST_FREE_BYTES ? FULL_DISK : undefined;
