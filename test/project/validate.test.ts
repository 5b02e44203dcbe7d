import { expect, it } from "vitest";
import { createProject, type Project } from "../../harness/project.ts";
import { initProject } from "../../src/project/init.ts";
import { validateProject } from "../../src/project/validate.ts";
import { formatProblem } from "../../src/workspace/settings.ts";

const problems = async (project: Project) => (await validateProject(await project.workspace())).map(formatProblem);

it("finds nothing in an ordinary repo", async () => {
	const project = createProject({
		"README.md": [
			"# Shop & `<Cart>`",
			"[a](#shop--cart) [b](docs/Getting%20Started.md#설치) [c](<docs/Getting Started.md#usage-1>) [d](docs) [e](#top)",
			"[f](https://example.com/x) [g](../../issues) [h](/guide/) [i](docs/Site/intro#own) [j](src/a_(1).ts#L2) [k]({{ url }})",
			"`[code](no.md)` \\[not](no.md) <!-- [x](no.md) -->",
			"- ```\n  [fenced](no.md)\n  ```\n\ntext\n\n    [indented](no.md)\n\n[^1]: note\n## Last\n[l](#last)",
		].join("\r\n"),
		"docs/Getting Started.md": "\uFEFF설치\n===\n## Usage\n## Usage\n",
		"docs/Site/intro.md": "## Intro {#own}\n",
		"docs/archive/old notes.md": "",
		"docs/archive/plan/done/README.md": "[moved](../../../src/gone.ts)",
		"src/a_(1).ts": "",
		"test/fixtures/sample.md": "[x](no.md)",
	});
	expect(await problems(project)).toEqual([]);
});

it("reports each kind of problem at its line, with settings as they are now", async () => {
	const project = createProject({
		"README.md": "# Shop\n\n[a](docs/NO.md)\n![b](#nope)\n\n[c]: docs/test/SPEC.md#comment\n",
		"docs/test/SPEC.md":
			'```sh\n# comment\n```\n```json dotdotgod\n{"implementedBy": ["README.md"],\n"verifiedBy": ["no.test.ts"]}\n```\n',
		"docs/BAD.md": "```json dotdotgod\n{\n```\n",
		"docs/plan/README.md": "An index.",
		"docs/plan/empty/README.md": "Only prose.",
		"docs/plan/My_Plan/README.md": "## Plan:\n1. Do it\n",
		"docs/plan/My_Plan/notes.md": "",
	});
	const workspace = await project.workspace();
	project.write({ ".pi/groundwork.json": '{\n"commitGate": "no"}' });
	expect((await validateProject(workspace)).map(formatProblem)).toEqual([
		expect.stringMatching(/^\.pi\/groundwork.json:2: setting "commitGate"/),
		"README.md:3: broken link: docs/NO.md does not exist",
		"README.md:4: broken link: #nope matches no heading in README.md",
		"README.md:6: broken link: docs/test/SPEC.md#comment matches no heading in docs/test/SPEC.md",
		expect.stringMatching(/^docs\/BAD.md:1: the traceability block cannot be read/),
		"docs/plan/My_Plan/README.md:1: the folder docs/plan/My_Plan needs a kebab-case name",
		expect.stringMatching(/^docs\/plan\/My_Plan\/notes.md:1: .*UPPER_SNAKE/),
		expect.stringMatching(/^docs\/plan\/empty\/README.md:1: the plan has no steps/),
		"docs/test/SPEC.md:6: verifiedBy target no.test.ts does not exist",
	]);
});

it("holds all of docs/ to the naming rules once init has run", async () => {
	const project = createProject({ "docs/README.md": "Mine.", "docs/guide.md": "" });
	expect(await problems(project)).toEqual([]);
	initProject(await project.workspace());
	expect(await problems(project)).toEqual([expect.stringMatching(/^docs\/guide.md:1: .*UPPER_SNAKE/)]);
});
