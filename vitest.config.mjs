import { defineConfig } from "vitest/config";

export default defineConfig({
  // Most tests race real processes. In CI one that fails is run once more, and the report names it.
  test: {
    retry: process.env.CI ? 1 : 0,
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
