import { expect, test } from "vitest";
import { groundwork } from "../../harness/cli.ts";
import { createProject, snapshot } from "../../harness/project.ts";

const FILES = {
	"docs/plan/README.md": "# Index\n\n- [ ] not a plan\n",
	"docs/plan/greet/README.md": "# Plan: Greet\u001b[2J\n\n- [x] One <!-- id: p_1 -->\n- [ ] Two\n",
	"docs/plan/wide/README.md": Buffer.from("\ufeff- [ ] One", "utf16le"),
	"docs/archive/plan/old/README.md": "- [x] Done\n",
	"src/notes.md": "Prose.\n",
};

test("list shows every plan with its progress, from a subfolder too, and one bad file hides no other", async () => {
	const project = createProject(FILES);
	const { stdout, code } = await groundwork(project, ["list"], { cwd: project.path("src") });
	expect(code).toBe(0);
	expect(
		stdout
			.trimEnd()
			.split("\n")
			.map((line) => line.trim())
			.sort(),
	).toEqual([
		"1/1  old (archived)  docs/archive/plan/old/README.md",
		"1/2  Greet  docs/plan/greet/README.md",
		expect.stringMatching(/^\? .*not UTF-8/),
	]);
});

test("show reads a plan by name, folder or file, and writes nothing", async () => {
	const project = createProject(FILES);
	const before = snapshot(project.root);
	for (const name of ["greet", "docs/plan/greet/", project.path("docs/plan/greet/README.md")]) {
		expect(JSON.parse((await groundwork(project, ["show", name, "--json"])).stdout)).toMatchObject({
			steps: [
				{ id: "p_1", title: "One", state: "done" },
				{ title: "Two", state: "open" },
			],
			questions: [],
		});
	}
	expect(snapshot(project.root)).toEqual(before);
});

test.each([
	["src/notes.md", /No steps found in src\/notes\.md[\s\S]*## Plan:/],
	["nowhere", /There is no plan "nowhere"/],
])("show %s fails with a message", async (name, message) => {
	expect(await groundwork(createProject(FILES), ["show", name])).toMatchObject({
		code: 1,
		stderr: expect.stringMatching(message),
	});
});
