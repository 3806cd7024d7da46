import { defineConfig } from "vitest/config";

/** These take minutes on two cores, so they have a command of their own: `npm run test:tours`. */
const TOURS = ["test/manual/commands.test.ts", "test/web/{screens,writing,teamwork}.test.ts"];

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "tours" ? TOURS : ["src/**/*.test.ts", "test/**/*.test.ts"],
    exclude: ["**/fixtures/**", "test/cluster/**", ...(mode === "tours" ? [] : TOURS)],
    // Many tests start a real server and engine; the limit only catches a hang.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000 } },
    maxWorkers: 2,
  },
}));
