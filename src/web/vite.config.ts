import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "warn",
  // Files name each other by relative addresses, so that they work under any path.
  base: "./",
  build: {
    outDir: "../../dist/web",
    emptyOutDir: true,
    // The content security policy refuses data: addresses.
    assetsInlineLimit: 0,
    modulePreload: false,
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
  },
  // The host is passed on as it is, since the server refuses a request whose origin is another.
  server: { proxy: { "/api": { target: process.env.SIGNALS_URL ?? "http://127.0.0.1:4318", changeOrigin: false } } },
});
