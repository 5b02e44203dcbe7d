// What must work on every system. On macOS and Windows, the workflow runs only this.
import { expect, test } from "vitest";
import { bash, write } from "../../harness/model.ts";
import { createProject, snapshot } from "../../harness/project.ts";
import { startPlanner } from "../pi/guard/planner.ts";
import { ARCHIVED, FILE, PLAN, planning, STEP_1, STEP_2 } from "../pi/scene.ts";

const hasSandbox = process.platform !== "win32";

test("planning reads, and changes nothing", async () => {
	const project = createProject({ "a.js": "one\n" });
	const before = snapshot(project.root);
	const { run, pi } = await startPlanner(project);

	expect((await run("cat a.js; git log --format=%s")).text).toBe("one\nStart\n");
	expect((await run("cat <<END\nhere\nEND\ncat <<< there; (echo out > /dev/stdout) | cat")).text).toBe(
		"here\nthere\nout\n",
	);
	expect((await run("rm a.js")).failed).toBe(true);
	const script = await run(`node -e 'console.log(6 * 7); fs.writeFileSync("a.js", "")'`);
	expect(script.text).toMatch(hasSandbox ? /^42.*read-only sandbox/s : /no sandbox here/);
	expect(pi.status()).toContain(hasSandbox ? "sandboxed" : "no sandbox");
	expect(snapshot(project.root)).toEqual(before);
});

test("a plan is approved, and each step is done only when its check passes", async () => {
	const falseClaim = [bash("ls"), "Done. [DONE:1]"];
	const { pi, model, marks } = await planning([write(FILE, PLAN), "Here.", ...falseClaim, ...STEP_1, ...STEP_2]);
	pi.type("greet people");
	await pi.choose(/Review plan/, /^Execute/);
	await pi.notice(/Plan complete/);
	expect(model.requests[4].fresh).toContain("hello.txt: No such file");
	expect(marks(ARCHIVED)).toBe("xx");
});
