// Judging and showing a step that has changed many files, half of them tests, through each interface.
import { chmodSync } from "node:fs";
import { bash } from "../../harness/model.ts";
import { execute } from "../../test/ways.ts";
import { serve } from "../../test/web/served.ts";
import { medianTime, report, time } from "../report.ts";

const PLAN =
	"# Plan: Greet\n\n## Plan:\n\n1. [ ] Rename it\n   - Files: `src/`\n   - Check: `grep -q renamed src/0.js`\n";
const TESTS_A_FILE = 30;

function filesOf(size: number): Record<string, string> {
	const repeated = (text: (n: number) => string): string =>
		Array.from({ length: TESTS_A_FILE }, (_, n) => text(n)).join("");
	const pairs = Array.from({ length: size / 2 }, (_, file) => [
		[`src/${file}.js`, repeated((n) => `export function f${n}() {\n\treturn original + ${file};\n}\n`)],
		[
			`src/${file}.test.js`,
			repeated((n) => `test("f${n}", () => {\n\texpect(f${n}()).toBe(original + ${file});\n});\n`),
		],
	]);
	return Object.fromEntries(pairs.flat());
}

export default async function handOff(): Promise<void> {
	for (const size of [20, 200, 2000]) {
		let claimedAt = 0;
		const claim = (): string => {
			claimedAt = Date.now();
			return "[DONE:1]";
		};
		const script = [bash("perl -pi -e s/original/renamed/ src/*"), claim];
		const { pi, cli, id, project, halted } = await execute("in one session", script, PLAN, { files: filesOf(size) });
		await pi.notice(/Plan complete/);
		report(`from the claim until the run is done, ${size} files`, (await halted()).updatedAt - claimedAt, "ms");

		const inPi = async (): Promise<void> => {
			pi.type("/plan:handoff");
			(await pi.dialog(/Hand-off/)).cancel();
		};
		const board = await serve(project);
		const onBoard = async (): Promise<string> => (await board.request(`/board/runs/${id}`)).text();
		if (!(await onBoard()).includes("Hand-off")) throw new Error("The board shows no hand-off.");
		report("  /plan:handoff until it shows", await medianTime(5, inPi), "ms");
		report("  groundwork handoff", await medianTime(5, () => cli("handoff", id)), "ms");
		report("  the run's page from the board", await medianTime(5, onBoard), "ms");

		project.write({ ".git/hooks/pre-commit": "#!/bin/sh\n" });
		chmodSync(project.path(".git/hooks/pre-commit"), 0o755);
		report("  groundwork commit, with a hook", await time(() => cli("commit", id, "--all")), "ms");
		if (project.git("status", "--short", "src")) throw new Error("Not all of it was committed.");
	}
}
