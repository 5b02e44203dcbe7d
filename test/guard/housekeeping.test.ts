import fs from "node:fs";
import { expect, it } from "vitest";
import { createProject } from "../../harness/project.ts";
import { decider } from "./shell/situation.ts";

function untidyProject(more = {}) {
	const project = createProject(
		{
			"src/README.md": "",
			"docs/plan/a/README.md": "",
			"docs/plan/b/README.md": "",
			"docs/plan/code/main.ts": "",
			"docs/plan/linked/README.md": "",
			...more,
		},
		{ git: false },
	);
	fs.symlinkSync("../../../src", project.path("docs/plan/linked/src"));
	fs.symlinkSync("../docs/plan/NEW.md", project.path("src/dangling.md"));
	return project;
}

it("allows it inside the folders, and names the files at risk", async () => {
	const project = untidyProject();
	const decide = await decider(project);
	const [a, b] = ["a", "b"].map((slug) => project.path(`docs/plan/${slug}/README.md`));
	const cases = {
		"mkdir -p docs/plan/new docs/archive/plan": [],
		"rm -rf docs/plan/a/ 2>/dev/null; ls docs/plan": [a],
		"mv docs/plan/a/README.md docs/plan/b": [a, b],
		"mv docs/plan/a docs/plan/c && rm -r docs/plan/c": [a],
		"cd docs/plan && mv a ../archive/plan/a": [a],
		[`cd ${project.root} && rm docs/plan/b/README.md`]: [b],
	};
	for (const [command, atRisk] of Object.entries(cases))
		expect(decide(command, true), command).toEqual({ run: "directly", atRisk });
});

it("refuses whatever could reach source, with or without the sandbox", async () => {
	const decide = await decider(untidyProject());
	const commands = [
		"rm -r docs/plan",
		"rm -r docs/plan/.",
		"rm -r docs/plan/a src",
		"rm -r docs/plan/code",
		"rm -r docs/plan/linked/src/",
		"rm docs/plan/linked/src/README.md",
		"rm -r docs/plan/*",
		"rm -r docs/plan/$slug",
		"rmdir -p docs/plan/a",
		"mkdir -p docs/plan/../../new/../docs/plan/c",
		"mkdir docs/plan/a/README.md/c",
		"mv src/README.md docs/plan/a/",
		"mv -t src docs/plan/a docs/plan/b",
		"mv docs/plan/a/README.md docs/plan/linked/src",
		"mv docs/plan/a/README.md src/dangling.md",
		"mv docs/plan/a/README.md docs/plan/a/conftest.py",
		"mv docs/plan/linked docs/plan/c && rm docs/plan/c/src/README.md",
		"cd docs/plan && ls & rm -r src",
		"(cd docs/plan) && rm -r src",
		"cd docs/plan/missing && ls; rm -r src",
		"cd src && rm -r docs/plan/a",
		"env -C src rm -r docs/plan/a",
		"ls | xargs rm -r docs/plan/a",
		"node build.js; rm -r docs/plan/a",
	];
	const allowed = commands.filter((command) =>
		[true, false].some((sandboxed) => decide(command, sandboxed).run !== "never"),
	);
	expect(allowed).toEqual([]);
});

it("spares source in a folder that the project's settings name", async () => {
	const decide = await decider(
		untidyProject({ ".pi/groundwork.json": '{"planFolder": "src/plan"}', "src/plan/core/parse.ts": "" }),
	);
	expect(decide("rm -r src/plan/core").finding.rule).toContain("src/plan/core/parse.ts");
	expect(decide("mv src/plan/core docs/archive/core").run).toBe("never");
});
