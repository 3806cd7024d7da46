/** Bundles the command for the wheel, as a small package with the folders that the code looks for at run time. */
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineConfig, type Plugin } from "vite";

const CHECKOUT = join(import.meta.dirname, "..");
const OUT = join(import.meta.dirname, "src/llm_signals/node");
/** It finds its WebAssembly file beside itself. */
const QUICKJS = "@jitl/quickjs-wasmfile-release-sync";

const NO_SERVER =
  "The Python package has the client commands only. Run a server with the npm package: npx llm-signals COMMAND";

const clientOnly: Plugin = {
  name: "client-only",
  load(id) {
    if (!id.endsWith("/src/server/server.ts")) return undefined;
    return `function refuse() { throw Object.assign(new Error(${JSON.stringify(NO_SERVER)}), { name: "InputError" }); }
      export { refuse as isCluster, refuse as openServer, refuse as startServer };`;
  },
  closeBundle() {
    const { name, version, type, imports } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8"));
    writeFileSync(join(OUT, "package.json"), JSON.stringify({ name, version, type, imports }));
    const copied = ["starter", "built-in", "instrument"].map((folder) => `examples/${folder}`);
    for (const path of [...copied, "dist/regression/queue-page", `node_modules/${QUICKJS}`]) {
      cpSync(join(CHECKOUT, path), join(OUT, path), { recursive: true, dereference: true });
    }
  },
};

export default defineConfig({
  logLevel: "warn",
  plugins: [clientOnly],
  ssr: { noExternal: true, external: [QUICKJS, "chdb", "libsql", "@huggingface/transformers"] },
  build: {
    ssr: true,
    outDir: join(OUT, "dist"),
    emptyOutDir: true,
    license: { fileName: "licenses.md" },
    rolldownOptions: {
      input: Object.fromEntries(
        ["cli/main", "detectors/threads/main"].map((name) => [name, join(CHECKOUT, `src/${name}.ts`)]),
      ),
      output: { entryFileNames: "[name].js", chunkFileNames: "chunks/[name]-[hash].js" },
    },
  },
});
