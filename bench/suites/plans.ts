// Reading and showing plans. Argument: a folder of plans with an expected.jsonl of {file, stepCounts}, to score on.
import { readFileSync } from "node:fs";
import path from "node:path";
import { groundwork } from "../../harness/cli.ts";
import { startModel } from "../../harness/model.ts";
import { PI_PACKAGE, startPi } from "../../harness/pi.ts";
import { createProject, scratchFolder, writeFiles } from "../../harness/project.ts";
import { parsePlan } from "../../src/plan/parse.ts";
import { planOf } from "../plan.ts";
import { medianTime, report } from "../report.ts";

async function score(folder: string): Promise<void> {
	// Node does not strip types under node_modules.
	const copy = scratchFolder();
	writeFiles(copy, { "peer.mts": readFileSync(path.join(PI_PACKAGE, "examples/extensions/plan-mode/utils.ts")) });
	const peer = await import(path.join(copy, "peer.mts"));
	const rows = readFileSync(path.join(folder, "expected.jsonl"), "utf8")
		.trim()
		.split("\n")
		.map((line) => JSON.parse(line));
	for (const [name, steps] of [
		["Groundwork", (text: string) => parsePlan(text).steps],
		["Pi's example", peer.extractTodoItems],
	]) {
		const right = rows.filter(({ file, stepCounts }) =>
			stepCounts.includes(steps(readFileSync(path.join(folder, file), "utf8")).length),
		);
		report(`plans read right by ${name}, of ${rows.length}`, right.length, "plans");
	}
}

export default async function plans([folder]: string[]): Promise<void> {
	if (folder) await score(path.resolve(process.env.INIT_CWD ?? ".", folder));
	for (const steps of [500, 5000]) {
		const text = planOf(steps);
		report(`parse ${steps} steps`, await medianTime(21, () => parsePlan(text)), "ms");
	}
	for (const size of [20, 200]) {
		const project = createProject(
			Object.fromEntries(Array.from({ length: size }, (_, n) => [`docs/plan/plan-${n}/README.md`, planOf(size)])),
		);
		report(
			`groundwork show, ${size} steps`,
			await medianTime(7, () => groundwork(project, ["show", "plan-0", "--json"])),
			"ms",
		);
		report(
			`groundwork list, ${size} plans of ${size} steps`,
			await medianTime(7, () => groundwork(project, ["list"])),
			"ms",
		);
		const pi = await startPi(project, await startModel());
		report(`/plan <path> in Pi, ${size} steps`, await medianTime(7, (n) => pi.command(`/plan plan-${n}`)), "ms");
		const review = async (n: number) => {
			pi.type(`/plan:review plan-${n}`);
			(await pi.dialog(/Review/)).cancel();
		};
		report(`/plan:review in Pi until it shows, ${size} steps`, await medianTime(7, review), "ms");
	}
}
