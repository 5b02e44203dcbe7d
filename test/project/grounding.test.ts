import fs from "node:fs";
import { expect, it } from "vitest";
import { createProject } from "../../harness/project.ts";
import { parsePlan } from "../../src/plan/parse.ts";
import { findMistakenPaths, groundPlan } from "../../src/project/grounding.ts";
import { nearestPath } from "../../src/project/nearest-path.ts";

const FILES = { "src/routes/login.ts": "", "test/login.test.ts": "", "src/limiter.ts": "", "src/old.ts": "" };

it("finds named files that are missing, and only those", async () => {
	const plan = parsePlan(`## Plan:
1. [x] Done already
   - Files: \`src/removed.ts\`
2. [ ] Start
   - Files: \`src/store.ts\` (new), \`gen/\` (new), \`src/routes/logn.ts\`, \`src/later.ts\`, \`src/**/*.ts\`, \`Limiter.check\`
   - Check: \`node scripts/none.js\`
3. [ ] Create \`lib/made.ts\`
   - Files: \`src/store.ts\`, \`gen/a.ts\`, \`src/later.ts\` (new), \`src/routes/\`, \`../outside.ts\`
4. [ ] Fix \`lib/limiter.ts:12\` and \`lib/made.ts\`
`);
	const found = await findMistakenPaths(await createProject(FILES).workspace(), plan);
	expect(
		found.map(({ step, path, message }) => [step, path, /nearest real path is (.*)\./.exec(message)?.[1]]),
	).toEqual([
		[2, "src/routes/logn.ts", "src/routes/login.ts"],
		[2, "src/later.ts", undefined],
		[4, "lib/limiter.ts", "src/limiter.ts"],
	]);
});

it.each([
	["Create `lib/payments.ts`", []],
	["Fix `lib/payments.ts`", []],
	["Add a limit to `src/routes/logn.ts`", ["src/routes/logn.ts"]],
	["Have `lib/limiter.ts` create a bucket", ["lib/limiter.ts"]],
	["Add `lib/limiter.ts` (new)", []],
	["Create a new file\n   - Files: `lib/payments.ts`", ["lib/payments.ts"]],
])("judges the paths in %j by structure and nearness, not by the verb", async (step, mistaken) => {
	const found = await findMistakenPaths(await createProject(FILES).workspace(), parsePlan(`Plan:\n1. ${step}\n`));
	expect(found.map(({ path }) => path)).toEqual(mistaken);
});

it("reports a step with no check, an unmentioned test, and a file changed since", async () => {
	const project = createProject(FILES);
	const writtenAt = Date.now() + 1000;
	for (const file of ["src/limiter.ts", "src/old.ts"])
		fs.utimesSync(project.path(file), new Date(), new Date(writtenAt + 5000));
	const text = `## Plan:
1. [x] Prepare
   - Files: \`src/old.ts\`
2. [ ] Limit
   - Files: \`src/routes/login.ts\`, \`src/limiter.ts\`, \`src/old.ts\`
   - Check: \`npm test\`
3. [ ] Tell support
`;
	const workspace = await project.workspace();
	expect((await groundPlan(workspace, parsePlan(text), writtenAt)).map(({ message }) => message)).toEqual([
		"src/limiter.ts (step 2) changed after the plan was written.",
		"Step 3 has no check.",
		"The plan never mentions test/login.test.ts (tests src/routes/login.ts).",
	]);
	const mentioned = await groundPlan(workspace, parsePlan(`Leave login.test.ts alone.\n\n${text}`));
	expect(mentioned.map(({ kind }) => kind)).toEqual(["no-check"]);
});

it.each([
	["src/login.js", "src/login.ts"],
	["src/api/index.ts", "lib/api/index.ts"],
	["src/rate-limiter.ts", "src/limiter.ts"],
	["src/LIMITER.ts", "src/limiter.ts"],
	["src/payments.ts", undefined],
])("takes %s for %s", (wrong, meant) => {
	expect(nearestPath(["src/login.ts", "src/limiter.ts", "lib/api/index.ts", "lib/web/index.ts"], wrong)).toBe(meant);
});
