import { existsSync } from "node:fs";
import { join } from "node:path";

export const withSlashes = (path: string): string => path.replaceAll("\\", "/");

/**
 * The folder that a report's absolute paths start from. It is this one, unless the tests ran in another checkout or
 * on another machine: then it is what remains of a path whose end exists here, or else the files' common folder.
 */
export function checkoutRoot(files: string[], here: string): string {
  const isAbove = (folder: string): boolean => files.every((file) => file.startsWith(`${folder}/`));
  if (isAbove(withSlashes(here))) return withSlashes(here);
  const parts = files[0]?.split("/") ?? [];
  const above = parts
    .map((_, depth) => ({ folder: parts.slice(0, depth).join("/"), rest: parts.slice(depth).join("/") }))
    .filter(({ folder }) => folder && isAbove(folder));
  return (above.find(({ rest }) => existsSync(join(here, rest))) ?? above.at(-1))?.folder ?? "";
}
