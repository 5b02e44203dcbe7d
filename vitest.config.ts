import { defineConfig } from "vitest/config";

export default defineConfig({
	test: {
		include: ["test/**/*.test.ts"],
		globalSetup: "test/build.ts",
		setupFiles: "test/setup.ts",
		testTimeout: 90_000,
		hookTimeout: 90_000,
		maxWorkers: 2,
		expect: { requireAssertions: true, poll: { timeout: 30_000 } },
	},
});
