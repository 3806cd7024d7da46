/** The installed package itself. */
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

export const VERSION: string = createRequire(import.meta.url)("../../package.json").version;

/** A file or folder of the `examples` that ship with the package. */
export const examplePath = (name: string): string => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));
