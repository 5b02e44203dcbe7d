// How soon an unattended step can work. `copies` makes up a project of 10,000 files with 400 MB of dependencies in 40,000
// more; `copies <clone> <check>` takes a real one that is installed and whose check passes.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { groundwork } from "../../harness/cli.ts";
import { startModel, write } from "../../harness/model.ts";
import { useModel } from "../../harness/pi.ts";
import { createProject, type Project, scratchFolder, writeFiles } from "../../harness/project.ts";
import { runCheck } from "../../src/checkout/check.ts";
import { generateRepo } from "../generated-repo.ts";
import { median, medianTime, report } from "../report.ts";

const RUNS = 3;
const PACKAGES = 2000;

function generated(): { project: Project; check: string } {
	const project = generateRepo(10_000);
	const names = Array.from({ length: PACKAGES }, (_, n) => `dep${n}`);
	for (const name of names) {
		const files = Array.from({ length: 19 }, (_, n) => [`lib/${n}.js`, `// ${randomBytes(5260).toString("hex")}`]);
		writeFiles(project.path(`node_modules/${name}`), { ...Object.fromEntries(files), "index.js": "exports.n = 1;" });
	}
	const test = `require("node:test")("loads", () => { for (let n = 0; n < ${PACKAGES}; n++) require("dep" + n); });`;
	project.write({ ".gitignore": "node_modules\n", "deps.test.cjs": test });
	project.commit();
	return { project, check: "node --test deps.test.cjs" };
}

/** Runs a one-step plan in `root`, and gives the times between lines of its log. */
async function runOnce(project: Project, root: string, check: string, env: Record<string, string>) {
	const plan = path.join(scratchFolder(), "plan.md");
	writeFiles("/", { [plan]: `# Plan: Bench\n\n## Plan:\n\n1. Write a note\n   - Check: \`${check}\`\n` });
	useModel(project, await startModel([write("bench-note.txt", "note\n"), "[DONE:1]"]));

	const startedAt = Date.now();
	const { stdout, stderr } = await groundwork(project, ["execute", plan, "--yes", "--json"], { cwd: root, env });
	const { id, status, error, execResult } = JSON.parse(stdout || JSON.stringify({ error: stderr }));
	if (execResult) project.git("-C", root, "branch", "-D", execResult.branch);
	if (status !== "done") throw new Error(`${error}\n${execResult?.testGate.output}`);

	const log = readFileSync(path.join(env.PI_SESSION_DIR, id, "events.jsonl"), "utf8");
	const events = log
		.trim()
		.split("\n")
		.map((line) => JSON.parse(line));
	const first = (type: string) => events.find((event) => event.type === type);
	return {
		copy: first("output").at - events.findLast((event) => event.type === "spawned").at,
		command: first("agent-started").at - startedAt,
		check: first("tried").results[0].ms,
	};
}

export default async function copies([clone, given]: string[]): Promise<void> {
	const { project, check } = clone ? { project: createProject(), check: given } : generated();
	const root = clone ? path.resolve(clone) : project.root;
	// A real project needs the toolchains and caches of the real home folder.
	const place = {
		PI_CODING_AGENT_DIR: project.agent,
		PI_SESSION_DIR: scratchFolder(),
		...(clone && { HOME: homedir() }),
	};

	const inCheckout = () => runCheck(check, { cwd: root, shell: { program: "bash" }, timeoutSeconds: 300 });
	report("the check in the checkout", await medianTime(RUNS, inCheckout), "ms");
	for (const sandbox of ["on", "off"]) {
		const runs = [];
		for (let run = 0; run < RUNS; run++)
			runs.push(await runOnce(project, root, check, { ...place, GROUNDWORK_SANDBOX: sandbox }));
		const how = sandbox === "on" ? "in the sandbox" : "with no sandbox";
		report(`the copy is ready, ${how}`, median(runs.map((run) => run.copy)), "ms", clone ? "" : "2000");
		report("  from `groundwork execute` to the agent's first request", median(runs.map((run) => run.command)), "ms");
		report("  the check's first run there", median(runs.map((run) => run.check)), "ms");
	}
}
