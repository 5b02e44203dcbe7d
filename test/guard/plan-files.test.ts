import fs from "node:fs";
import { expect, it } from "vitest";
import { createProject } from "../../harness/project.ts";
import { writeObjection } from "../../src/guard/plan-files.ts";
import { mayPlanWith } from "../../src/guard/tools.ts";

async function objector(project) {
	const workspace = await project.workspace();
	return (file, loaded) => writeObjection(workspace, project.path(file), loaded);
}

it("allows well-named Markdown in the two folders only", async () => {
	const objection = await objector(createProject({}, { git: false }));
	for (const file of ["docs/plan/README.md", "docs/plan/oauth-2/API_NOTES.md", "docs/archive/plan/old/README.md"])
		expect(objection(file)).toBeUndefined();
	expect(objection("docs/plan-b/README.md")).toContain("not inside docs/plan/");
	expect(objection("docs/plan/a/notes.md")).toContain("UPPER_SNAKE");
	expect(objection("docs/plan/a/RUN.sh")).toContain("Markdown");
	expect(objection("docs/plan/My_Plan/README.md")).toContain("kebab-case");
	expect(objection("src/plan.ts", "src/plan.ts")).toContain("not inside");
});

it("follows links, dangling ones too, and refuses hard links", async () => {
	const project = createProject({ "src/README.md": "", "docs/plan/README.md": "" }, { git: false });
	fs.symlinkSync("../../src", project.path("docs/plan/out"));
	fs.symlinkSync("../../src/NEW.md", project.path("docs/plan/DANGLING.md"));
	fs.linkSync(project.path("src/README.md"), project.path("docs/plan/HARD.md"));
	const objection = await objector(project);
	expect(objection("docs/plan/out/README.md")).toContain("not inside");
	expect(objection("docs/plan/DANGLING.md")).toContain("not inside");
	expect(objection("docs/plan/HARD.md")).toContain("hard link");
});

it.each([
	["docs/plan", "../src", false],
	["docs/plan", "../../home", false],
	["docs", "../home", false],
	["docs", "src", true],
])("with %s a link to %s, writing a plan is allowed: %s", async (link, target, allowed) => {
	const project = createProject({ "src/README.md": "" }, { git: false });
	if (link !== "docs") fs.mkdirSync(project.path("docs"));
	fs.symlinkSync(target, project.path(link));
	expect((await objector(project))("docs/plan/README.md") === undefined).toBe(allowed);
});

it("lets no tool approve or execute, whatever it declares", () => {
	const may = (name) => mayPlanWith({ name, annotations: { readOnlyHint: true } }, { allowReadOnlyTools: true });
	const names = ["lookup", "ultraplan_approve", "ultraplan_execute", "ultraplan_eval", "powershell"];
	expect(names.filter(may)).toEqual(["lookup"]);
});
