// Speed on generated repos of the given sizes, or, given the paths of clones, how much of what their real commits
// changed is among the lines that `locate` gives for the commit's message.
import { rmSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanUp } from "../../harness/cleanup.ts";
import { groundwork } from "../../harness/cli.ts";
import { startModel } from "../../harness/model.ts";
import { startPi } from "../../harness/pi.ts";
import { createProject, type Project } from "../../harness/project.ts";
import { collectEvidence } from "../../src/panel/evidence.ts";
import { listFiles } from "../../src/project/files.ts";
import { generateRepo } from "../generated-repo.ts";
import { mean, median, medianTime, report, time } from "../report.ts";
import { type Edit, requestCases } from "../request-cases.ts";

const USUAL = 10_000;
const REQUESTS_PER_REPO = 40;

/** The ranges of a file that the evidence quotes. */
function rangesIn(evidence: string, file: string): number[][] {
	const quoted = evidence.split("\n<file ").findLast((part) => part.startsWith(`path="${file}"`));
	if (quoted?.startsWith(`path="${file}">`)) return [[1, Infinity]];
	return Array.from(quoted?.matchAll(/^\[lines (\d+)-(\d+)[,\]]/gm) ?? [], ([, first, last]) => [+first, +last]);
}

function scoreEdit(evidence: string, { file, lines }: Edit): { file: number; places: number } {
	const ranges = rangesIn(evidence, file);
	const shown = lines.filter((line) => ranges.some(([first, last]) => first <= line && line <= last));
	return { file: Number(ranges.length > 0), places: shown.length / lines.length };
}

async function measureRecall(clones: string[], withHistory: boolean): Promise<void> {
	const all: { files: number; places: number; tokens: number }[] = [];
	for (const clone of clones) {
		const project = createProject({}, { git: false });
		const own: typeof all = [];
		for (const { request, edits } of requestCases(clone, project.root, REQUESTS_PER_REPO)) {
			if (!withHistory) project.git("checkout", "-q", "--orphan", `case-${own.length}`);
			const workspace = await project.workspace();
			const evidence = await collectEvidence({ workspace, files: await listFiles(workspace) }, request);
			const scores = edits.filter(({ isSource }) => isSource).map((edit) => scoreEdit(evidence, edit));
			const [files, places] = [mean(scores.map(({ file }) => file)), mean(scores.map((each) => each.places))];
			own.push({ files, places, tokens: evidence.length / 4 });
		}
		report(
			`${path.basename(clone)}, ${own.length} requests: source files`,
			100 * mean(own.map(({ files }) => files)),
			"%",
		);
		report(`${path.basename(clone)}: places`, 100 * mean(own.map(({ places }) => places)), "%");
		all.push(...own);
	}
	report("source files", 100 * mean(all.map(({ files }) => files)), "%", "88");
	report("places", 100 * mean(all.map(({ places }) => places)), "%", "70");
	report("tokens, at most", Math.max(...all.map(({ tokens }) => tokens)), "", "8000");
}

const requestAbout = (n: number): string =>
	`Make run${n}Step2 skip the items that are not ready, and add the offset to the total of each module in area${n}`;

/** A time is from the user's message to the model's request. A stall is the slowest answer to an RPC ping meanwhile. */
async function measurePi(project: Project, say: (what: string, ms: number, target?: string) => void): Promise<void> {
	const model = await startModel(() => "Noted.");
	const pi = await startPi(project, model);
	async function ask(request: string, pings = true): Promise<{ ms: number; stall: number }> {
		await pi.command("/plan");
		const [before, start] = [model.requests.length, performance.now()];
		let stall = 0;
		pi.type(request);
		const wait = async () => (pings ? time(() => pi.send({ type: "get_state" })) : sleep(1, 0));
		while (model.requests.length === before) stall = Math.max(stall, await wait());
		const ms = performance.now() - start;
		await pi.settled();
		await pi.command("/plan");
		return { ms, stall };
	}

	const first = await ask(requestAbout(1));
	say("Pi, first request", first.ms);
	say("Pi, longest stall during it", first.stall);
	while (!model.last.fresh.includes("Likely places")) await ask(requestAbout(2));
	for (const [what, more] of [
		["later request", ""],
		["later request that names a file", " and module77.ts"],
	]) {
		const [times, stalls] = [[], []] as number[][];
		for (let n = 200; n < 209; n++) {
			times.push((await ask(requestAbout(n) + more, false)).ms);
			stalls.push((await ask(requestAbout(n + 100) + more)).stall);
		}
		say(`Pi, ${what}`, median(times), "200");
		say("Pi, longest stall during those", Math.max(...stalls));
	}
}

export default async function locate(args: string[]): Promise<void> {
	const sizes = args.filter((arg) => /^\d+$/.test(arg)).map(Number);
	const clones = args.filter((arg) => !/^\d+$|^--/.test(arg));
	if (clones.length > 0) return measureRecall(clones, !args.includes("--no-history"));

	for (const size of sizes.length ? sizes : [USUAL, 10 * USUAL]) {
		const project = generateRepo(size);
		const say = (what: string, ms: number, target?: string) =>
			report(`${size} files: ${what}`, ms, "ms", size === USUAL ? target : undefined);
		const run = async (n: number) =>
			JSON.parse((await groundwork(project, ["locate", "--json", requestAbout(n)])).stdout);
		say("CLI, first query", await time(() => run(1)));
		say("CLI, later query", await medianTime(5, (n) => run(100 + n)));
		rmSync(path.join(project.agent, "groundwork"), { recursive: true });
		await measurePi(project, say);
		await cleanUp();
	}
}
