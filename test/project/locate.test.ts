import { describe, expect, it } from "vitest";
import { groundwork } from "../../harness/cli.ts";
import { createProject } from "../../harness/project.ts";
import { collectEvidence } from "../../src/panel/evidence.ts";
import { listFiles } from "../../src/project/files.ts";
import { locate } from "../../src/project/locate/locate.ts";
import { outlineOf } from "../../src/project/locate/outline.ts";
import { linesOf, passagesOf } from "../../src/project/locate/passages.ts";
import { quoteRanges } from "../../src/project/locate/report.ts";

/** Functions of six lines each, with the blank one after them. */
const filler = (name, count) =>
	Array.from(
		{ length: count },
		(_, n) =>
			`function ${name}${n}(input) {\n\tconst ${name} = input.${name}Part(${n});\n\tcheck(${name});\n\treturn ${name};\n}\n\n`,
	).join("");

const RETRY =
	"function retryDelay(attempt) {\n\tconst backoff = 2 ** attempt;\n\tcheck(backoff);\n\treturn backoff;\n}\n\n";
const FILES = {
	"src/client.js": filler("send", 200) + RETRY + filler("read", 200),
	"src/jobs.js": `${filler("job", 50)}function run() {\n\twait(retryDelay(1));\n}\n`,
	"src/cart.js": filler("cart", 50),
	"docs/guide.md": "# Guide\n\nHello.\n\n## Installing\n\nRun the installer.\n",
};
const RETRY_LINE = 1201;

const find = async (project, request, budget = 1000) => locate(await project.workspace(), request, { budget });
const covers = ({ ranges }, line) => ranges.some(({ first, last }) => first <= line && line <= last);

describe("locate", () => {
	it.each([
		["in prose", "Cap the backoff between retries"],
		["in Korean", "retryDelay가 너무 깁니다"],
		["in Japanese", "`retryDelay`の上限を設定してください"],
		["in Russian", "Ограничь retryDelay десятью секундами"],
	])("finds the lines deep in a long file for a request %s, without git", async (_name, request) => {
		const [best] = await find(createProject(FILES, { git: false }), request);
		expect(best.path).toBe("src/client.js");
		expect(covers(best, RETRY_LINE)).toBe(true);
		expect(best.ranges.flatMap(({ names }) => names)).toContain("retryDelay");
	});

	it("finds a doc for a request about one", async () => {
		const [best] = await find(createProject(FILES), "Rewrite the guide's section on installing");
		expect([best.path, covers(best, 5)]).toEqual(["docs/guide.md", true]);
	});

	it.each(["fix a typo in the README", "update the readme"])("finds the README for %j", async (request) => {
		const project = createProject({ ...FILES, "README.md": "# Shop\n", "src/fix.js": "// update in the shop\n" });
		expect((await find(project, request)).map(({ path }) => path).slice(0, 2)).toContain("README.md");
	});

	it("lists no file that has neither a word of the request nor a tie to one that has", async () => {
		const project = createProject({ ...FILES, "src/zoo.js": 'import "./cart.js"; // kookaburra' });
		expect((await find(project, "kookaburra")).map(({ path }) => path)).toEqual(["src/zoo.js", "src/cart.js"]);
	});

	it("spends no room on files that share only a word that nearly all have", async () => {
		const parts = Array.from({ length: 40 }, (_, n) => [`src/part${n}.js`, `// The part.\n${filler("part", 3)}`]);
		const project = createProject({ ...Object.fromEntries(parts), "src/zoo.js": "// The kookaburra laughs." });
		expect((await find(project, "feed the kookaburra", 20_000)).map(({ path }) => path)).toEqual(["src/zoo.js"]);
	});

	it("learns from commit messages the words that the code lacks", async () => {
		const project = createProject({ ...FILES, "README.md": "A shop with a basket." });
		for (const [file, message] of [
			["src/cart.js", "Empty the basket on logout"],
			["src/jobs.js", "Run nightly"],
		]) {
			project.write({ [file]: `${project.read(file)}\n` });
			project.commit(message);
		}
		const code = (await find(project, "The basket loses items")).filter(({ path }) => path.startsWith("src"));
		expect(code[0].path).toBe("src/cart.js");
	});

	it.each([
		["a path and a line", "Cap the backoff between retries, as cart.js:200 needs", "src/cart.js", 200],
		["a stack trace", "Cap the backoff\n```\n  at cart9 (ROOT/src/cart.js:57:3)\n```", "src/cart.js", 57],
		["a trace from Node", "Cap the backoff\n  at cart9 (file:///home/ci/shop/src/cart.js:57:3)", "src/cart.js", 57],
		["a trace from Windows", 'Cap the backoff\n File "C:\\shop\\src\\cart.js", line 57', "src/cart.js", 57],
		["a link", "Cap the backoff, as in https://example.com/shop/blob/main/src/cart.js#L200", "src/cart.js", 200],
		["the end of a long log", `Cap the backoff\n${"retrying\n".repeat(5000)}src/cart.js:57`, "src/cart.js", 57],
		["a reference", "Cap the backoff between retries, see [[guide#Installing]]", "docs/guide.md", 5],
	])("puts first what %s names", async (_name, request, file, line) => {
		const project = createProject(FILES);
		const found = await find(project, request.replace("ROOT", project.root));
		expect([found[0].path, covers(found[0], line)]).toEqual([file, true]);
		expect(found[1].path).toBe("src/client.js");
	});

	it("sees an edit at once, and nothing ignored, secret or in a plan", async () => {
		const project = createProject({ ...FILES, ".gitignore": "notes/" });
		for (const file of [
			"notes/a.js",
			".env",
			"secrets.json",
			"serviceAccountKey.json",
			"docs/plan/a/README.md",
			"yarn.lock",
		])
			project.write({ [file]: "voucher" });
		expect(await find(project, "voucher")).toEqual([]);

		project.write({ "src/cart.js": "// voucher\n" });
		expect((await find(project, "voucher"))[0].path).toBe("src/cart.js");
	});

	it.each([0, 300, 2000, 20_000])("quotes at most the %i characters that it is given", async (budget) => {
		const project = createProject({ ...FILES, "min.js": "retry();".repeat(50_000) });
		const workspace = await project.workspace();
		const found = (await find(project, "retry the job", budget)).filter(({ ranges }) => ranges.length);
		const { length } = found.map((each) => quoteRanges(workspace, each)).join("\n\n");
		expect(length).toBeLessThanOrEqual(budget);
		expect(length).toBeGreaterThanOrEqual(budget * 0.3);
	});

	it("gives the same lines for a file saved on Windows", async () => {
		const windows = { ...FILES, "src/client.js": `\uFEFF${FILES["src/client.js"].replaceAll("\n", "\r\n")}` };
		expect(await find(createProject(windows), "retry backoff")).toEqual(
			await find(createProject(FILES), "retry backoff"),
		);
	});
});

describe("a file's outline", () => {
	it.each([
		["a.ts", "export class Cart {\n\tasync total(items: Item[]): Promise<number> {\n\t\tif (items) {\n\t\t\tHERE"],
		[
			"a.py",
			'class Cart:\n    @property\n    def total(self):\n        """\n        def other():\n        """\n        HERE',
		],
		["a.rs", "impl<T> Cart<T> {\n    pub(crate) fn total(\n        &self,\n    ) -> u32 {\n        HERE"],
		["a.rb", "module Shop\n  module Web\n    class Cart\n      def self.total\n        HERE"],
		["A.java", "public class Cart {\n  public static int total(List<Item> items) {\n    HERE"],
	])("finds a method in %s", (file, text) => {
		const { name, parent } = outlineOf(file, linesOf(text)).owners.at(-1);
		expect([parent.name, name]).toEqual(["Cart", "total"]);
	});

	it.each([
		["a.go", "// Adds up.\nfunc (c *Cart) total() int {\n}"],
		["a.c", "/* Adds up. */\nstatic int *total(cart_t* cart) {\n}"],
	])("gives a function its comment and its end in %s", (file, text) => {
		expect(outlineOf(file, linesOf(`${text}\nother();`)).owners.map((each) => each?.name)).toEqual([
			...["total", "total", "total"],
			undefined,
		]);
	});

	it.each([
		["a.js", "function total() {\n\tthrow new TypeError(\n\t\tmessage,\n\t);\n\tsend(\n\t);\n}"],
		["a.go", "func total() {\nwalk:\n\tif len(a) == 0 {\n\t}\n\treturn func(c *Cart) {\n\t}\n}"],
		["a.c", "struct sum *total(void) {\n#ifdef A\n  struct cart cart;\n#endif\n  while (a) {\n  }\n}"],
	])("takes no call, statement or variable in %s for a definition", (file, text) => {
		expect(new Set(outlineOf(file, linesOf(text)).owners.map((each) => each?.name))).toEqual(new Set(["total"]));
	});

	it.each(Object.entries(FILES))("puts each line of %s into one passage", (file, text) => {
		const lines = passagesOf(file, text).flatMap(({ first, last }) => linesOf(text).slice(first - 1, last));
		expect(lines).toEqual(linesOf(text));
	});
});

it("shows a planner the layout, the rules and the right lines, in 8,000 tokens", async () => {
	const many = Array.from({ length: 300 }, (_, n) => [`pkg${n}/retry.js`, filler("retry", 20)]);
	const project = createProject({ ...FILES, ...Object.fromEntries(many), "AGENTS.md": "Use tabs.\n".repeat(900) });
	const workspace = await project.workspace();
	const evidence = await collectEvidence(
		{ workspace, files: await listFiles(workspace) },
		"Cap the backoff of a retry",
	);
	expect(evidence).toMatch(/^<layout>.*Use tabs.*<file path="src\/client.js" in_part>.*2 \*\* attempt/s);
	expect(evidence.length).toBeLessThanOrEqual(31_500);
});

it("answers on the command line", async () => {
	const project = createProject(FILES);
	const { files } = JSON.parse((await groundwork(project, ["locate", "cap", "the", "backoff", "--json"])).stdout);
	expect(files[0]).toEqual({ path: "src/client.js", score: expect.any(Number), lines: expect.any(Array) });
	expect(files[0].lines.some(([first, last]) => first <= RETRY_LINE && RETRY_LINE <= last)).toBe(true);

	expect((await groundwork(project, ["locate", "backoff"])).stdout).toMatch(
		/^\d\.\d\d {2}src\/client.js +\d+-\d+ retryDelay/,
	);
	const inFolder = await groundwork(project, ["locate", "--force breaks ./cart.js"], { cwd: project.path("src") });
	expect(inFolder.stdout).toMatch(/^\S+ +src\/cart.js/);
	expect((await groundwork(project, ["locate", "zebra"])).stdout).toBe("Found nothing for that.\n");
	expect(await groundwork(project, ["locate", " "])).toMatchObject({
		code: 1,
		stderr: expect.stringContaining("Say what"),
	});
});
