import { defineConfig } from "vitest/config";

/** These take minutes on two cores, so they have a command of their own: `npm run test:slow`. */
const SLOW = [
  "test/manual/commands.test.ts",
  "test/web/{screens,writing,teamwork,metrics}.test.ts",
  "test/alerts/{worker,kill}.test.ts",
  "test/pipeline/{lifecycle,any-order}.test.ts",
  "test/regression/story.test.ts",
  "test/start/demo.test.ts",
];

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "slow" ? SLOW : ["src/**/*.test.ts", "test/**/*.test.ts"],
    exclude: ["**/fixtures/**", "test/cluster/**", ...(mode === "slow" ? [] : SLOW)],
    // Many tests start a real server and engine; the limit only catches a hang.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000 } },
    maxWorkers: 2,
  },
}));
