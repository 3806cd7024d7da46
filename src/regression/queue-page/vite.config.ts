import { defineConfig } from "vite";

/** One script and one style sheet, which `queue/page.ts` puts inside the page. */
export default defineConfig({
  logLevel: "warn",
  build: {
    outDir: "../../../dist/regression/queue-page",
    emptyOutDir: true,
    lib: { entry: "main.tsx", formats: ["iife"], name: "queuePage", fileName: () => "page.js", cssFileName: "page" },
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
  },
});
