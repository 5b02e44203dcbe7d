// The planning shell: how right it is beside Pi's example plan mode, and what it costs.
import fs from "node:fs";
import path from "node:path";
import { PI_PACKAGE } from "../../harness/pi.ts";
import { createProject, scratchFolder } from "../../harness/project.ts";
import { createFixture, type Row, readCorpus } from "../../test/guard/corpus/corpus.ts";
import { decider } from "../../test/guard/shell/situation.ts";
import { NO_SANDBOX, startPlanner } from "../../test/pi/guard/planner.ts";
import { scoreThroughPi } from "../../test/pi/guard/score.ts";
import { median, report, time } from "../report.ts";

type Allows = (command: string) => boolean;

/** Node strips no types under node_modules, so the example is loaded from a copy. */
async function loadExample(): Promise<Allows> {
	const copy = path.join(scratchFolder(), "example.mts");
	fs.copyFileSync(path.join(PI_PACKAGE, "examples", "extensions", "plan-mode", "utils.ts"), copy);
	return (await import(copy)).isSafeCommand;
}

function reportDecisions(who: string, allows: Allows, rows: Row[]): void {
	for (const effect of ["read", "write"]) {
		const labelled = rows.filter((row) => row.effect === effect);
		const allowed = labelled.filter(({ command }) => allows(command)).length;
		report(`${who}: of ${labelled.length} ${effect}s, allowed`, (100 * allowed) / labelled.length, "%");
	}
}

function medianMicroseconds(allows: Allows, commands: string[]): number {
	const timeEach = () =>
		commands.map((command) => {
			const start = performance.now();
			allows(command);
			return (performance.now() - start) * 1000;
		});
	return median(Array.from({ length: 10 }, timeEach).flat());
}

/** Times a turn with one command in bare Pi and under each layer, in rotation so that noise hits all alike. */
async function reportOverhead(fileCount: number): Promise<void> {
	const files = Array.from({ length: fileCount }, (_, n) => [`src/${n % 50}/${n}.ts`, `export const n = ${n};\n`]);
	const project = createProject(Object.fromEntries(files));
	const sessions = [];
	for (const options of [{ args: [], extensions: [] }, {}, { env: NO_SANDBOX }])
		sessions.push(await startPlanner(project, options));
	for (const command of ["ls src", "git diff --stat"]) {
		const times: number[][] = sessions.map(() => []);
		for (let round = 0; round < 30; round++)
			for (const [at, { run }] of sessions.entries()) times[at].push(await time(() => run(command)));
		const [plain, sandboxed, direct] = times.map(median);
		report(`${fileCount} files, ${command}: the sandbox adds`, sandboxed - plain, "ms", "< 40");
		report(`${fileCount} files, ${command}: the guard without it adds`, direct - plain, "ms");
	}
}

export default async function shell(): Promise<void> {
	const decide = await decider(createFixture());
	const ours: Allows = (command) => decide(command).run !== "never";
	const example = await loadExample();
	const rows = [...readCorpus("commands"), ...readCorpus("further")];
	reportDecisions("Pi's example", example, rows);
	reportDecisions("the analysis alone", ours, rows);

	const commands = rows.map(({ command }) => command);
	const tenfold = commands.map((command) => `${command}\n`.repeat(10));
	report("a decision, median", medianMicroseconds(ours, commands), "µs", "< 100");
	report("a decision on ten times the command, median", medianMicroseconds(ours, tenfold), "µs");
	report("a decision by Pi's example, median", medianMicroseconds(example, commands), "µs");
	report(
		"refusing 3,000 nested substitutions",
		await time(() => ours("echo $(".repeat(3000) + ")".repeat(3000))),
		"ms",
	);

	for (const [layer, env, target] of [
		["with", {}, "≥ 99"],
		["without", NO_SANDBOX, "≥ 92"],
	] as const) {
		const { working, changes } = await scoreThroughPi(rows, env);
		report(`through Pi ${layer} the sandbox: reads that work`, 100 * working, "%", target);
		report(`through Pi ${layer} the sandbox: batches that changed a byte`, changes.length, "", "0");
	}
	for (const fileCount of [500, 5000]) await reportOverhead(fileCount);
}
