// Speed on generated repos of the given sizes, or, given the paths of clones, recall on their real history.
import { rmSync } from "node:fs";
import path from "node:path";
import { cleanUp } from "../../harness/cleanup.ts";
import { GROUNDWORK, groundwork, runNode } from "../../harness/cli.ts";
import { bash, call, type Reply, startModel } from "../../harness/model.ts";
import { startPi } from "../../harness/pi.ts";
import { createProject, type Project } from "../../harness/project.ts";
import { findImpact } from "../../src/project/impact/impact.ts";
import { generateRepo, modulePath } from "../generated-repo.ts";
import { coChangeRanker, prepareCases, recall } from "../history-cases.ts";
import { median, medianTime, report, time } from "../report.ts";

const USUAL = 10_000;
const REPORT_MEMORY = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";

async function measureRecall(clones: string[]): Promise<void> {
	const totals = { ours: 0, baseline: 0 };
	for (const clone of clones) {
		const project = createProject({}, { git: false });
		const cases = prepareCases(clone, project.root);
		const workspace = await project.workspace();
		const byCoChange = coChangeRanker(project.root);
		const [ours, baseline] = [new Map(), new Map()];
		for (const given of new Set(cases.map((each) => each.given))) {
			const { related } = await findImpact(workspace, [given]);
			ours.set(
				given,
				related.map((each) => each.path),
			);
			baseline.set(given, byCoChange(given));
		}
		report(`${path.basename(clone)}, ${cases.length} commits: recall in the top 10`, recall(cases, ours), "");
		report(`${path.basename(clone)}: co-change counts alone`, recall(cases, baseline), "");
		totals.ours += recall(cases, ours) / clones.length;
		totals.baseline += recall(cases, baseline) / clones.length;
	}
	report("mean recall", totals.ours, "", "0.62 on repos that the weights were not fitted on");
	report("mean recall of co-change counts alone", totals.baseline, "");
}

type Say = (what: string, value: number, unit: string, target?: string) => void;

async function measureCommand(project: Project, say: Say): Promise<void> {
	const run = async (...args: string[]) => {
		const { code, stdout, stderr } = await groundwork(project, args);
		if (code) throw new Error(stdout + stderr);
	};
	let kilobytes = 0;
	const build = await time(async () => {
		kilobytes = Number(
			(await runNode(project, ["--import", REPORT_MEMORY, GROUNDWORK, "impact", modulePath(1)])).stderr,
		);
	});
	say("CLI, first query", build, "ms", "3000");
	say("CLI, first query, peak memory", kilobytes / 1024, "MB", "300");
	say("CLI, later query", await medianTime(5, (n) => run("impact", modulePath(100 + n), "--json")), "ms", "250");
	say("CLI, expand", await medianTime(3, () => run("expand", "--fuzzy", "[[run12Step3]] and TOPIK_12")), "ms");
	say("CLI, validate", await medianTime(3, () => run("validate")), "ms");
}

/** Times are from the model's reply to its next request. A stall is the slowest answer to an RPC ping. */
async function measurePi(project: Project, say: Say): Promise<void> {
	const model = await startModel();
	const pi = await startPi(project, model);
	const roundTrip = async (reply: Reply): Promise<number> => {
		const times: number[] = [];
		const timed = (each: Reply) => () => {
			times.push(performance.now());
			return each;
		};
		model.push(timed(reply), timed("Done."));
		await pi.prompt("Go on");
		return times[1] - times[0];
	};
	const query = (n: number) => roundTrip(call("graph_impact", { files: [modulePath(n)] }));
	const medianOf = async (work: (n: number) => Promise<number>): Promise<number> => {
		const times: number[] = [];
		for (let n = 200; n < 205; n++) times.push(await work(n));
		return median(times);
	};
	await roundTrip(call("graph_impact", {}));
	let building = true;
	const build = query(1).finally(() => {
		building = false;
	});
	let stall = 0;
	while (building) stall = Math.max(stall, await time(() => pi.send({ type: "get_state" })));
	say("Pi, first query", await build, "ms", "3000");
	say("Pi, longest stall during it", stall, "ms");
	say("Pi, later query", await medianOf(query), "ms", "100");
	say("Pi, query for a file that every module imports", await medianOf(() => query(0)), "ms", "100");
	const afterEdit = (n: number) => {
		project.write({ [modulePath(n)]: `import "./module${n + 1}.ts";\n${project.read(modulePath(n))}` });
		return query(n);
	};
	say("Pi, query after an edit", await medianOf(afterEdit), "ms", "100");
	const afterNewFile = (n: number) => {
		project.write({ [`new${n}.ts`]: `import "./${modulePath(n)}";` });
		return query(n);
	};
	say("Pi, query after a new file", await medianOf(afterNewFile), "ms", "100");
	say("Pi, a shell command that may write", await medianOf(() => roundTrip(bash("touch a.txt"))), "ms");
	say("Pi, a shell command that only reads", await medianOf(() => roundTrip(bash("ls"))), "ms");
}

export default async function impact(args: string[]): Promise<void> {
	const sizes = args.filter((arg) => /^\d+$/.test(arg)).map(Number);
	if (args.length > sizes.length) return measureRecall(args);
	for (const size of sizes.length ? sizes : [USUAL, 10 * USUAL]) {
		const project = generateRepo(size);
		const say: Say = (what, value, unit, target) =>
			report(`${size} files: ${what}`, value, unit, size === USUAL ? target : undefined);
		await measureCommand(project, say);
		rmSync(path.join(project.agent, "groundwork"), { recursive: true });
		await measurePi(project, say);
		await cleanUp();
	}
}
