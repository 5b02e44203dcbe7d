// The server under load, and how soon a change is on a real browser's screen.
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onCleanUp } from "../../harness/cleanup.ts";
import { lacks } from "../../harness/programs.ts";
import { createProject, type Project, writeFiles } from "../../harness/project.ts";
import { newRunId } from "../../src/run/files/locations.ts";
import { LogFile } from "../../src/run/files/log.ts";
import { identify } from "../../src/workspace/identity.ts";
import { markProcess } from "../../src/workspace/processes.ts";
import { DRAFT, setUp } from "../../test/panel/panel-model.ts";
import { storeRun } from "../../test/service/stored-run.ts";
import { launchBrowser, openPage, serve } from "../../test/web/served.ts";
import { median, medianTime, report, time } from "../report.ts";

const TRIALS = 30;

const p95 = (values: number[]): number => values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.95)];

function useStoreOf(project: Project): void {
	project.env.PI_SESSION_DIR = path.join(project.home, "runs");
	process.env.PI_SESSION_DIR = project.env.PI_SESSION_DIR;
	onCleanUp(() => delete process.env.PI_SESSION_DIR);
}

async function listing(): Promise<void> {
	const project = createProject();
	useStoreOf(project);
	const server = await serve(project);
	let stored = 0;
	for (const size of [1000, 10_000]) {
		for (; stored < size; stored++) storeRun(project.root, stored);
		const list = async () => {
			if ((await server.get("/sessions")).length !== 50) throw new Error("The first page is not full");
		};
		report(`GET /sessions, first page of ${size} runs`, await medianTime(TRIALS, list), "ms", "< 50");
	}
}

/** From just before `change` writes to disk until the browser has drawn a frame that holds its mark. */
async function timeToScreen(what: string, page, change: (mark: string) => void, target?: string): Promise<void> {
	const times: number[] = [];
	for (let trial = 0; trial < TRIALS; trial++) {
		const mark = `mark-${trial}-end`;
		const drawn = page.evaluate(
			(text) =>
				new Promise((resolve) => {
					const observer = new MutationObserver(() => {
						if (!document.body.textContent.includes(text)) return;
						observer.disconnect();
						requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
					});
					observer.observe(document.body, { subtree: true, childList: true });
				}),
			mark,
		);
		// Uneven, so that the changes do not fall in step with a poll.
		await sleep(100 + trial * 3);
		const started = Date.now();
		change(mark);
		times.push((await drawn) - started);
	}
	report(`${what}, median`, median(times), "ms", target);
	report(`${what}, 95th percentile`, p95(times), "ms");
}

async function liveness(): Promise<void> {
	const project = createProject();
	useStoreOf(project);
	const server = await serve(project);
	const browser = await launchBrowser();
	onCleanUp(() => browser.close());
	const page = await openPage(browser, server.link);
	const request = { mode: "plan", prompt: "Watch", repoRoot: project.root, prices: {}, timeoutMs: 60_000 };
	const started = { type: "started", version: 1, by: "bench", process: markProcess(), request };
	const log = LogFile.create(newRunId(identify(project.root).id), started);
	await page.goto(`${server.origin}/board/runs/${log.id}`);
	const progress = (detail: string) => log.appendSync({ type: "progress", attempt: 1, detail });
	await timeToScreen("Another process's event on screen", page, progress, "< 100");

	for (const steps of [20, 200]) {
		const list = Array.from({ length: steps }, (_, step) => `${step + 1}. [ ] Do part ${step}\n   - Check: \`true\``);
		const save = (mark: string) =>
			writeFiles(project.root, {
				[`docs/plan/of-${steps}.md`]: `# Long\n\n${mark}\n\n## Plan:\n\n${list.join("\n")}\n`,
			});
		save("");
		await page.goto(`${server.origin}/board/plans/of-${steps}`);
		await timeToScreen(`A saved plan of ${steps} steps on screen`, page, save);
	}
}

async function healthUnderLoad(streams: number): Promise<void> {
	const { project } = await setUp({ plan: DRAFT.replace("`grep", "`sleep 2; grep") });
	const server = await serve(project);
	const { sessionId } = (await server.post("/plan", { prompt: "Rate-limit login" })).body;
	await server.reaches(sessionId, "awaiting_approval");
	await server.post(`/approve/${sessionId}`);
	const followers = [];
	while (followers.length < streams) followers.push(await server.events(`/events/${sessionId}`));
	let result: { ok: boolean } | undefined;
	server.post(`/execute/${sessionId}`).then(({ body }) => {
		result = body;
	});
	const times: number[] = [];
	for (; !result; await sleep(20)) times.push(await time(() => server.get("/health")));
	await sleep(1000);
	const told = followers.filter((events) => events.some(({ data }) => data.includes('"phase":"done"'))).length;
	if (!result.ok || told < streams) throw new Error(`${told} streams saw the end of ${JSON.stringify(result)}`);
	report(`GET /health during an execution, ${streams} streams, median`, median(times), "ms");
	report(`GET /health during an execution, ${streams} streams, slowest of ${times.length}`, Math.max(...times), "ms");
}

export default async function board(): Promise<void> {
	await listing();
	if (!lacks("chromium")) await liveness();
	for (const streams of [200, 2000]) await healthUnderLoad(streams);
}
