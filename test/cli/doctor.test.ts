import { describe, expect, it } from "vitest";
import { groundwork, PACKAGE } from "../../harness/cli.ts";
import { lacks } from "../../harness/programs.ts";
import { createProject } from "../../harness/project.ts";
import { linuxAdvice } from "../../src/guard/sandbox/sandbox.ts";

describe.skipIf(lacks("bwrap"))("groundwork doctor", () => {
	it("finds nothing wrong on a complete machine", async () => {
		const project = createProject();
		const env = { PATH: `${PACKAGE}/node_modules/.bin:${project.env.PATH}` };
		const { code, stdout } = await groundwork(project, ["doctor", "--json"], { env });
		const statuses = JSON.parse(stdout).checks.map(({ subject, status }) => `${subject} ${status}`);
		expect(statuses).toEqual(["node ok", "pi ok", "git ok", "sandbox ok", "settings ok"]);
		expect(code).toBe(0);
	});

	it("passes on git's advice where git will not open the repository", async () => {
		const { stdout } = await groundwork(createProject(), ["doctor"], { env: { GIT_TEST_ASSUME_DIFFERENT_OWNER: "1" } });
		expect([stdout.includes("safe.directory"), stdout.includes("git init")]).toEqual([true, false]);
	});

	it("says what to install, and where the settings are wrong", async () => {
		const project = createProject({ ".pi/groundwork.json": '{\n"readOnlyCommands": ["make"]\n}' });
		const { code, stdout } = await groundwork(project, ["doctor"], { env: { PATH: project.home } });
		for (const advice of ["npm install -g", "Install git", "apt install bubblewrap", ".pi/groundwork.json:2"])
			expect(stdout).toContain(advice);
		expect(code).toBe(1);
	});
});

it("names AppArmor's switch only where that forbids the sandbox", () => {
	expect(linuxAdvice(true)).toContain("sysctl kernel.apparmor_restrict_unprivileged_userns=0");
	expect(linuxAdvice(false)).not.toContain("AppArmor");
});
