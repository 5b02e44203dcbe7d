// Background runs. To measure pi-ultraplan beside them, give its command: `ultraplan <tsx> <clone>/src/cli.ts`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, utimesSync } from "node:fs";
import { GROUNDWORK, groundwork } from "../../harness/cli.ts";
import { createProject, type Project, scratchFolder } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { Runs } from "../../src/index.ts";
import { logFile, newRunId } from "../../src/run/files/locations.ts";
import { LogFile } from "../../src/run/files/log.ts";
import { projectOfRun } from "../../src/run/ids.ts";
import { median, medianTime, report, time } from "../report.ts";
import { FAR, FINAL_TITLES, NEAR, PROMPT, repoFiles, type Scenario, simulate } from "../ultraplan/scenario.ts";

const OURS = [process.execPath, GROUNDWORK, "plan", PROMPT, "--wait"];

/** From the command's start until it has printed the plan. Each run has a home of its own, so no index is warm. */
async function toGate(project: Project, [program, ...args]: string[], scenario: Scenario) {
	const model = await simulate(scenario);
	const env = {
		...project.env,
		HOME: scratchFolder(),
		PI_BASE_URL: model.url,
		PI_API_KEY: "simulated",
		PI_REPO_ROOT: project.root,
		PI_COST_JSON: scenario.cachePriced
			? '{"default": {"inPer1k": 0.001, "outPer1k": 0.005, "cachedPer1k": 0.0001}}'
			: "",
	};
	const startedAt = Date.now();
	const child = spawn(program, args, { cwd: project.root, env, stdio: ["ignore", "pipe", "ignore"] });
	let [printed, gateAt] = ["", 0];
	child.stdout.on("data", (data) => {
		printed += data;
		if (FINAL_TITLES.every((title) => printed.includes(title))) gateAt ||= Date.now();
	});
	await once(child, "close");
	if (!gateAt || printed.includes("trusted proxy") !== !!scenario.repair) throw new Error(`Not the plan:\n${printed}`);
	const usage = model.usage();
	return {
		...usage,
		seconds: (gateAt - startedAt) / 1000,
		before: usage.firstRequestAt - startedAt,
		after: gateAt - usage.firstRequestAt,
	};
}

async function compare(project: Project, peer: string[], name: string, scenario: Scenario): Promise<void> {
	const ours = await toGate(project, OURS, scenario);
	const theirs = peer.length > 0 ? await toGate(project, [...peer, "plan", PROMPT], scenario) : undefined;
	for (const [field, what, unit, target] of [
		["seconds", "time to the gate", "s", "2"],
		["lookUps", "look-ups", "", ""],
		["input", "input", "tokens", ""],
		["billed", "billed input, cached on arrival", "tokens", "2"],
		["billedLate", "billed input, cached from the first token", "tokens", ""],
	] as const) {
		report(`${name}: ${what}`, ours[field], unit);
		if (theirs) report("  the peer", theirs[field], unit);
		if (theirs && unit) report("  ratio", theirs[field] / ours[field], "x", target);
	}
}

async function overhead(size: number): Promise<void> {
	const project = createProject(repoFiles(size));
	const runs = [];
	for (let run = 0; run < 5; run++) runs.push(await toGate(project, OURS, { needed: NEAR, instant: true }));
	report(
		`${size} files: two processes and the evidence, to the first request`,
		median(runs.map((run) => run.before)),
		"ms",
	);
	report(
		`${size} files: own time from the first request to the gate`,
		median(runs.map((run) => run.after)),
		"ms",
		"100",
	);
}

async function store(project: Project): Promise<void> {
	const env = { PI_BASE_URL: (await simulate({ needed: NEAR, instant: true })).url, PI_SESSION_DIR: scratchFolder() };
	process.env.PI_SESSION_DIR = env.PI_SESSION_DIR;
	const runs = await Runs.open(project.root, { via: "bench" });
	const cli = async (...args: string[]): Promise<string> => {
		const { code, stdout, stderr } = await groundwork(project, args, { env });
		if (code !== 0) throw new Error(stderr);
		return stdout.trim();
	};
	let id = "";
	const starts = [];
	for (let run = 0; run < 5; run++) {
		starts.push(await time(async () => (id = await cli("plan", PROMPT))));
		await runs.settled(id);
	}
	report("`plan` returns", median(starts), "ms", "500");

	let heard = 0;
	const unfollow = Array.from({ length: 200 }, () =>
		runs.follow(id, ({ type }) => (heard += Number(type === "killed"))),
	);
	const told = await time(async () => {
		new LogFile(id).appendSync({ type: "stopped", by: "bench" });
		await until(() => heard === 200);
	});
	for (const each of unfollow) each();
	report("an event reaches 200 followers", told, "ms");

	report("`--version`, for the cost of starting Node", await medianTime(7, () => cli("--version")), "ms");
	let stored = 5;
	for (const size of [1000, 10_000]) {
		for (; stored < size; stored++) {
			const minutesAgo = new Date(Date.now() - stored * 60_000);
			const copy = logFile(newRunId(projectOfRun(id), minutesAgo.getTime()));
			cpSync(logFile(id), copy);
			utimesSync(copy, minutesAgo, minutesAgo);
		}
		report(`${size} runs: \`status\``, await medianTime(7, () => cli("status")), "ms", "150");
		report(`${size} runs: \`status <suffix>\``, await medianTime(7, () => cli("status", id.slice(-8))), "ms", "150");
		report(`${size} runs: \`audit\``, await medianTime(3, () => cli("audit")), "ms");
		report(`${size} runs: a page from the library`, await medianTime(7, () => runs.list()), "ms");
	}
	delete process.env.PI_SESSION_DIR;
}

export default async function ultraplan(peer: string[]): Promise<void> {
	const project = createProject(repoFiles(200));
	await overhead(200);
	await overhead(2000);
	await store(project);
	await compare(project, peer, "no repair", { needed: NEAR });
	await compare(project, peer, "one repair", { needed: NEAR, repair: true });
	await compare(project, peer, "cache priced", { needed: NEAR, cachePriced: true });
	await compare(project, peer, "evidence misses two files", { needed: FAR });
}
