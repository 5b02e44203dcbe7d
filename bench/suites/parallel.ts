// Steps side by side. `parallel` measures what that costs: the memory of eight agents, and the pace over 200 steps.
// `parallel <graphs.jsonl> [peer]` measures what it gains, on task graphs whose lines have `after` and `weight` lists.
// `peer` is a script that takes the file, a line number, the seconds of a weight and its own flags.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { GROUNDWORK } from "../../harness/cli.ts";
import { startModel, write } from "../../harness/model.ts";
import { useModel } from "../../harness/pi.ts";
import { createProject } from "../../harness/project.ts";
import { done, type PlannedStep, planOfSteps, stepIn } from "../../harness/steps.ts";
import { median, report } from "../report.ts";

const UNIT_SECONDS = 8;
const JOBS = 4;
/** The steps only wait for the model, so several graphs can share the machine. */
const GRAPHS_AT_ONCE = 3;

const run = promisify(execFile);
const geometricMean = (values: number[]): number =>
	Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** In MB: the resident memory of the processes that have `variable` in their environment. */
function memoryOf(variable: string): number {
	// A child that has yet to start its program is its parent's image, and shares that memory.
	const byImage = new Map<string, number>();
	for (const pid of readdirSync("/proc")) {
		try {
			const [environment, command, status] = ["environ", "cmdline", "status"].map((name) =>
				readFileSync(`/proc/${pid}/${name}`, "utf8"),
			);
			const size = environment.includes(variable) ? Number(/VmRSS:\s+(\d+)/.exec(status)?.[1] ?? 0) : 0;
			byImage.set(command + environment, Math.max(size, byImage.get(command + environment) ?? 0));
		} catch {
			// It has ended, or is no process.
		}
	}
	return [...byImage.values()].reduce((sum, size) => sum + size, 0) / 1024;
}

/** Each step's agent thinks for its `seconds`, writes its file and reports. */
async function execute(steps: PlannedStep[], seconds: (step: number) => number, jobs: number, watchMemory = false) {
	const project = createProject({ "docs/plan/parts/README.md": planOfSteps(steps) });
	const model = await startModel(async (request) => {
		const step = stepIn(request);
		if (request.body.messages.some(({ role }) => role === "tool")) return done(`Made part ${step}.`);
		await sleep(seconds(step) * 1000);
		return write(`part-${step}.txt`, `${step}\n`);
	});
	useModel(project, model);

	let memory = 0;
	const look = (): void => {
		memory = Math.max(memory, memoryOf(`HOME=${project.home}`));
	};
	const timer = watchMemory ? setInterval(look, 200) : undefined;
	const start = performance.now();
	const args = [GROUNDWORK, "execute", "parts", "--yes", "--json", "--jobs", String(jobs)];
	const { stdout } = await run(process.execPath, args, { cwd: project.root, env: project.env, maxBuffer: 1 << 28 });
	const elapsed = (performance.now() - start) / 1000;
	clearInterval(timer);

	const { id, cost, commits } = JSON.parse(stdout);
	if (commits.length !== steps.length) throw new Error(`${commits.length} commits for ${steps.length} steps`);
	const log = readFileSync(path.join(project.home, ".pi/ultraplan/sessions", id, "events.jsonl"), "utf8");
	const events = log
		.trim()
		.split("\n")
		.map((line) => JSON.parse(line));
	return { elapsed, memory, events, tokens: cost.promptTokens + cost.completionTokens };
}

async function costs(): Promise<void> {
	const eight = await execute(Array(16).fill({ after: [] }), () => 4, 8, true);
	report("eight agents: the most memory of all processes, the CLI included", eight.memory, "MB", "600");

	// Eight chains of 25, with a model that answers at once.
	const steps = Array.from({ length: 200 }, (_, index) => ({ after: index < 8 ? [] : [index - 7] }));
	const { events, memory } = await execute(steps, () => 0, 8, true);
	const landed = events.filter(({ type, lane }) => type === "landed" && lane).map(({ at }) => at);
	const pace = (from: number): number => (landed[from + 40] - landed[from]) / 40;
	report("200 steps, eight agents: a step among steps 20 to 60", pace(19), "ms");
	report("  among steps 150 to 190", pace(149), "ms");
	report("  the most memory", memory, "MB", "600");

	const chain = await execute(
		Array.from({ length: 20 }, (_, index) => ({ after: index ? [index] : [] })),
		() => 0,
		JOBS,
	);
	const times = chain.events.filter(({ type, lane }) => type === "landed" && lane).map(({ at }) => at);
	report(
		"from one step's landing to that of the step that needs it",
		median(times.slice(1).map((at, index) => at - times[index])),
		"ms",
	);
}

async function timePeer(peer: string, file: string, line: number): Promise<number> {
	const { stdout } = await run(process.execPath, [
		peer,
		file,
		String(line),
		String(UNIT_SECONDS),
		"--parallel",
		String(JOBS),
	]);
	const [, finished, all, seconds] = /(\d+)\/(\d+) tasks, ([\d.]+) s/.exec(stdout) ?? [];
	if (!seconds || finished !== all) throw new Error(`The peer did not finish graph ${line}:\n${stdout}`);
	return Number(seconds);
}

/** The three ways run at the same time, and so on the same machine in the same state. */
async function compare(file: string, line: number, { after, weight }: Graph, peer?: string) {
	const seconds = (step: number): number => weight[step - 1] * UNIT_SECONDS;
	const later = <T>(turn: number, work: () => Promise<T>): Promise<T> => sleep(turn * 3000).then(work);
	const [serial, parallel, theirs] = await Promise.all([
		later(0, () =>
			execute(
				after.map(() => ({})),
				seconds,
				1,
			),
		),
		later(1, () =>
			execute(
				after.map((needs) => ({ after: needs })),
				seconds,
				JOBS,
			),
		),
		later(2, async () => peer && timePeer(peer, file, line)),
	]);
	const times = [serial.elapsed, parallel.elapsed, theirs].flatMap((time) => (time ? time.toFixed(1) : []));
	report(`graph ${line}, ${after.length} steps: ${times.join(" / ")} s`, serial.elapsed / parallel.elapsed, "x");
	return { serial, parallel, theirs: theirs || 0, work: weight.reduce((sum, each) => sum + each) * UNIT_SECONDS };
}

interface Graph {
	after: number[][];
	weight: number[];
}

export default async function parallel([file, peer]: string[]): Promise<void> {
	if (!file) return costs();

	const graphs: Graph[] = readFileSync(file, "utf8")
		.trim()
		.split("\n")
		.map((line) => JSON.parse(line));
	console.log(`  one at a time, with no After: lines / ${JOBS} jobs${peer ? " / the peer" : ""}`);
	const limit = pLimit(GRAPHS_AT_ONCE);
	const all = await Promise.all(
		graphs.map((graph, index) =>
			limit(() =>
				sleep(index < GRAPHS_AT_ONCE ? index * 9000 : 0).then(() =>
					compare(path.resolve(file), index + 1, graph, peer),
				),
			),
		),
	);

	const mean = (of: (result: (typeof all)[number]) => number): number => geometricMean(all.map(of));
	report(
		"geometric mean, over one at a time",
		mean(({ serial, parallel }) => serial.elapsed / parallel.elapsed),
		"x",
		"2.0",
	);
	report(
		"  over the steps' own time, as if one at a time cost nothing",
		mean(({ work, parallel }) => work / parallel.elapsed),
		"x",
	);
	if (peer)
		report(
			"  the peer, over the steps' own time",
			mean(({ work, theirs }) => work / theirs),
			"x",
		);
	report(
		"tokens, against one at a time",
		mean(({ serial, parallel }) => parallel.tokens / serial.tokens),
		"x",
		"1.1",
	);
	report("  on the worst graph", Math.max(...all.map(({ serial, parallel }) => parallel.tokens / serial.tokens)), "x");
}
