import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { createProject } from "../../harness/project.ts";
import { DEFAULTS } from "../../src/workspace/settings.ts";
import { settingsSchema } from "../../src/workspace/settings-schema.ts";

const open = (projectSettings, settings) => {
	const text = typeof projectSettings === "string" ? projectSettings : JSON.stringify(projectSettings, null, 1);
	return createProject({ ".pi/groundwork.json": text }, { settings, git: false }).workspace();
};

test("the project's settings overlay the user's", async () => {
	const { settings, problems } = await open({ planFolder: "plans" }, { planFolder: "mine", watch: "checks" });
	expect(settings).toMatchObject({ planFolder: "plans", watch: "checks", commitGate: true });
	expect(problems).toEqual([]);
});

test.each([
	["readOnlyCommands", ["rm"]],
	["worktreeSetup", "touch owned"],
	["allowReadOnlyTools", true],
	["watch", "checks"],
	["planFolder", "src"],
	["planFolder", "."],
	["planFolder", "../plans"],
	["planFolder", "~/plans"],
	["planFolder", ".git/plans"],
	["archiveFolder", "/tmp/archive"],
	["endpoint", "http://127.0.0.1:1"],
])("a project may not set %s to %j", async (key, value) => {
	const { settings, problems } = await open({ commitGate: false, [key]: value }, { allowReadOnlyTools: false });
	expect(settings[key]).not.toEqual(value);
	expect(settings.commitGate).toBe(false);
	expect(problems).toEqual([{ file: ".pi/groundwork.json", line: 3, message: expect.stringContaining(key) }]);
});

test("a project's plan folder may not be a link out of the project", async () => {
	const project = createProject({ ".pi/groundwork.json": '{"planFolder": "plans"}' }, { git: false });
	symlinkSync(project.home, project.path("plans"));
	expect((await project.workspace()).settings.planFolder).toBe("docs/plan");
});

test("a byte order mark changes nothing, and broken JSON is reported at its line", async () => {
	expect((await open('\ufeff{"commitGate": false}\r\n')).settings.commitGate).toBe(false);
	expect((await open('{\n"commitGate": false,\n}')).problems).toMatchObject([{ line: 3 }]);
});

// `npm test -- settings --update` rewrites the file.
test("the schema shipped for editors is the one that is enforced, with the defaults", async () => {
	const properties = Object.entries(settingsSchema.properties).map(([key, schema]) => [
		key,
		{ ...schema, default: DEFAULTS[key] },
	]);
	const schema = {
		$schema: "http://json-schema.org/draft-07/schema#",
		...settingsSchema,
		properties: Object.fromEntries(properties),
	};
	await expect(`${JSON.stringify(schema, null, "\t")}\n`).toMatchFileSnapshot("../../settings.schema.json");
});
