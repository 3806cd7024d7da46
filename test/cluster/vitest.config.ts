import { defineConfig } from "vitest/config";

// The limits only catch a hang.
const limits = { testTimeout: 300_000, hookTimeout: 300_000 };

export default defineConfig({
  test: {
    globalSetup: "test/cluster/shared-servers.ts",
    maxWorkers: 2,
    projects: [
      { test: { ...limits, name: "cluster", include: ["test/cluster/*.test.ts"] } },
      {
        test: {
          ...limits,
          name: "postgres",
          include: ["src/signal-store/**/*.test.ts"],
          setupFiles: "test/cluster/use-postgres.ts",
        },
      },
    ],
  },
});
