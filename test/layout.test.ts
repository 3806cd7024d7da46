import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

/** The folders of `src/`, in the order of a span's path. A folder imports only from those before it. */
const FOLDERS = [
  ["schemas", "text", "runtime", "client"],
  ["collector", "warehouse", "signal-store", "stream", "ingest", "sessions"],
  ["detectors", "signal-files", "feedback"],
  ["measures", "search", "discovery", "privacy"],
  ["alerts", "regression", "import"],
  ["server", "demo", "cli", "web"],
].flat();

/** The web interface runs in a browser, so it takes only these. */
const FOR_BROWSERS = ["schemas/", "text/", "client/", "measures/wilson.js", "web/"];

const SRC = fileURLToPath(new URL("../src", import.meta.url));
const placeOf = (path) => FOLDERS.indexOf(path.split("/")[0]);

function isAllowed(file, imported) {
  if (imported.startsWith("../examples/")) return file.startsWith("demo/");
  if (file.startsWith("web/")) return FOR_BROWSERS.some((start) => imported.startsWith(start));
  return placeOf(imported) >= 0 && placeOf(imported) <= placeOf(file);
}

test("a folder imports only from those before it", () => {
  const files = readdirSync(SRC, { recursive: true }).filter((file) => /\/.*(?<!\.test)\.tsx?$/.test(file));
  const imports = files.flatMap((file) =>
    [...readFileSync(join(SRC, file), "utf8").matchAll(/(?:from |import\(?)\s*"(\.[^"]+)"/g)].map(([, path]) => ({
      file,
      imported: relative(SRC, join(SRC, dirname(file), path)),
    })),
  );
  expect(imports.length).toBeGreaterThan(500);
  expect(imports.filter(({ file, imported }) => !isAllowed(file, imported))).toEqual([]);
});
