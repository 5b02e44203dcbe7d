import { describe, expect, test } from "vitest";
import { call, write } from "../../harness/model.ts";
import { until } from "../../harness/wait.ts";
import { FILE, held, loaded, planning } from "./scene.ts";

const STEPS = [
	"1. [x] Add the cache <!-- id: p_1 -->\n   - Check: `ls one`\n",
	"2. [ ] Warm it at start <!-- id: p_2 -->\n   - Check: `ls two`\n",
	"3. [ ] Add tests <!-- id: p_3 -->\n   - Check: `ls three`\n",
];
const document = (...steps) => `# Plan: Cache\n\n## Plan:\n\n${steps.join("")}`;
const CACHE = document(...STEPS);
const OTHER = "# Plan: Export\n\n## Plan:\n\n1. [ ] Dump CSV\n2. [ ] Add tests\n";

const edit = (oldText, newText) => call("edit", { path: FILE, edits: [{ oldText, newText }] });
const cached = (script) => loaded(script, { plan: CACHE });
const outline = (project) => project.read(FILE).match(/(?<=^\d+\. )\[.\] .*?(?= <!--)/gm);

async function refine(pi, request) {
	pi.type("/plan:review");
	await pi.choose(/Review/, /^Refine/);
	(await pi.dialog(/Refine/)).answer(request);
}

describe("a reply that leaves out steps", () => {
	const PARTIAL = "Steps 2 and 3 are untouched.\n\nPlan:\n1. Add the cache";

	test("goes back to the agent, which mends it in one more request", async () => {
		const whole = "Plan:\n1. Add the cache\n2. Warm it lazily <!-- id: p_2 -->\n3. Add tests.";
		const { pi, model, project } = await cached([PARTIAL, whole]);
		await refine(pi, "warm it lazily");
		await pi.dialog(/Review/);

		expect(model.requests).toHaveLength(2);
		expect(model.last.fresh).toContain("2. [ ] Warm it at start <!-- id: p_2 -->\n3. [ ] Add tests <!-- id: p_3 -->");
		expect(model.last.body.messages.slice(0, model.requests[0].body.messages.length)).toEqual(
			model.requests[0].body.messages,
		);
		expect(project.read(FILE)).toBe(CACHE.replace("at start", "lazily"));
		expect(pi.notices.join()).not.toContain("not applied");
	});

	test.each([PARTIAL, "Sorry."])("goes back only once, and after %j the user is told", async (second) => {
		const { pi, model, project } = await cached([PARTIAL, second]);
		await pi.prompt("change step 1");
		await pi.notice(/not applied to .*: it leaves out steps 2, 3/);

		expect(model.requests).toHaveLength(2);
		expect(project.read(FILE)).toBe(CACHE);
	});

	test("is reported even if a queued request is planned after it", async () => {
		const slow = held(PARTIAL);
		const { pi, model } = await cached([slow, OTHER]);
		pi.type("change step 1");
		await until(() => model.requests.length);
		await pi.command("/plan an export too");
		slow.release();

		await pi.dialog(/Review plan: Export/);
		expect(await pi.notice(/not applied/)).toContain("steps 2, 3");
	});
});

describe("a write that leaves out steps", () => {
	test("is refused when new work stands where a finished step stood, and both are kept once it is mended", async () => {
		const removal = "1. [ ] Remove the cache\n";
		const { pi, model, project } = await cached([
			write(FILE, document(removal, STEPS[1], STEPS[2])),
			write(FILE, document(STEPS[0], removal.replace("1", "2"), STEPS[1], STEPS[2])),
			"Done.",
		]);
		pi.type("take the cache out again");
		await pi.dialog(/Review/);

		expect(model.requests[1].fresh).toMatch(/Not applied[\s\S]*\[x\] Add the cache <!-- id: p_1 -->/);
		expect(outline(project)).toEqual([
			"[x] Add the cache",
			"[ ] Remove the cache",
			"[ ] Warm it at start",
			"[ ] Add tests",
		]);
	});

	test("leads to an edit when the user wants the step dropped", async () => {
		const { pi, project } = await cached([write(FILE, document(STEPS[0], STEPS[2])), edit(STEPS[1], ""), "Done."]);
		await refine(pi, "drop step 2");

		expect((await pi.dialog(/Review/)).title).toContain("-2. Warm it at start");
		expect(outline(project)).toEqual(["[x] Add the cache", "[ ] Add tests"]);
		expect(pi.notices.join()).not.toContain("not applied");
	});

	test("leads to a new folder when the user wants to start over", async () => {
		const { pi, model, project } = await cached([write(FILE, OTHER), write("docs/plan/new/README.md", OTHER), "Done."]);
		await refine(pi, "start over");

		await pi.dialog(/Review plan: Export/);
		expect(model.requests[1].fresh).toContain("write to a new folder");
		expect(project.read(FILE)).toBe(CACHE);
	});

	test("stops an agent that keeps sending it, and the user is told", async () => {
		const { pi, model, project } = await cached(() => write(FILE, document(STEPS[0])));
		await pi.prompt("shorter");
		await pi.notice(/not applied/);

		expect(model.requests).toHaveLength(3);
		expect(project.read(FILE)).toBe(CACHE);
	});

	test("is free while the plan is an unseen draft, and no longer after its review", async () => {
		const { pi, model, project } = await planning([write(FILE, CACHE), write(FILE, OTHER), "Done."]);
		pi.type("plan it");
		await pi.choose(/Review plan: Export/, /^Stay/);

		model.push(write(FILE, OTHER.replace("2. [ ] Add tests\n", "")), "Done.");
		await pi.prompt("again");
		expect(model.last.fresh).toContain("Not applied");
		expect(outline(project)).toEqual(["[ ] Dump CSV", "[ ] Add tests"]);
	});
});

describe("an edit", () => {
	test.each([
		["removes it", STEPS[0], "", []],
		["unticks it", "[x] Add", "[ ] Add", []],
		["puts other work under its id", "Add the cache", "Remove the cache", ["[ ] Remove the cache"]],
	])("keeps a finished step when it %s", async (_name, from, to, added) => {
		const { pi, project } = await cached([edit(from, to), "Done."]);
		await pi.prompt("change it");

		expect(outline(project)).toEqual(["[x] Add the cache", ...added, "[ ] Warm it at start", "[ ] Add tests"]);
		expect(project.read(FILE)).toContain(STEPS[0]);
	});

	test("is undone when it leaves no list for the finished step", async () => {
		const { pi, model, project } = await cached([edit(STEPS.join(""), "To be decided.\n"), "Done."]);
		await pi.prompt("clear it");

		expect(model.last.fresh).toContain("finished steps would be lost");
		expect(project.read(FILE)).toBe(CACHE);
	});

	test("ticks nothing, and keeps the id of a title that it rewords", async () => {
		const { pi, project } = await cached([edit("[ ] Warm it at start <!-- id: p_2 -->", "[x] Preload"), "Done."]);
		await pi.prompt("reword");

		expect(project.read(FILE)).toBe(CACHE.replace("Warm it at start", "Preload"));
	});
});

test("one shared step under another title overwrites nothing, by write or by reply", async () => {
	const small = "# Plan: Cover\n\n## Plan:\n\n1. [ ] Add tests\n";
	const { pi, model, project } = await loaded([write(FILE, OTHER), OTHER], { plan: small });
	pi.type("plan an export");
	await pi.dialog(/Review plan: Export/);

	expect(model.last.fresh).toContain("holds another plan");
	expect(project.read(FILE)).toBe(small);
	expect(project.has("docs/plan/export/README.md")).toBe(true);
});
