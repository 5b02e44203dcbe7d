// Looks at what Groundwork needs from this machine, and says what to do about anything that is missing.

import { gitTop, whyGitRefuses } from "../workspace/git.ts";
import { runProgram } from "../workspace/programs.ts";
import { formatProblem } from "../workspace/settings.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { folderObjections } from "./plan-files.ts";
import { openSandbox } from "./sandbox/sandbox.ts";

export interface Diagnosis {
	subject: "node" | "pi" | "git" | "sandbox" | "settings";
	/** With a warning Groundwork works, but with less. */
	status: "ok" | "warning" | "error";
	detail: string;
}

const OLDEST_NODE = "22.19.0";
const OLDEST_PI = "1.11.0";
const OLDEST_GIT = "2.31.0";

const isOlder = (version: string, than: string): boolean => version.localeCompare(than, "en", { numeric: true }) < 0;

/** Through a shell, since on Windows `pi` is `pi.cmd`, which only a shell can start. */
function versionOf(program: "pi" | "git"): Promise<string | undefined> {
	return runProgram(`${program} --version`, [], { timeout: 20_000, shell: true }).then(
		({ stdout, stderr }) => /\d+\.\d+\.\d+/.exec(stdout + stderr)?.[0],
		() => undefined,
	);
}

function versioned(
	subject: Diagnosis["subject"],
	version: string | undefined,
	oldest: string,
	advice: string,
): Diagnosis {
	if (version && !isOlder(version, oldest)) return { subject, status: "ok", detail: version };
	const found = version ? `${version} is older than ${oldest}` : "Not found on PATH";
	return { subject, status: subject === "node" ? "error" : "warning", detail: `${found}. ${advice}` };
}

async function examineGit(root: string): Promise<Diagnosis> {
	const advice = "Install git: undo and worktrees need it.";
	const diagnosis = versioned("git", await versionOf("git"), OLDEST_GIT, advice);
	if (diagnosis.status !== "ok" || (await gitTop(root))) return diagnosis;

	const refusal = await whyGitRefuses(root);
	const but = refusal
		? `it will not open this repository, so there is no undo and no worktree. ${refusal}`
		: "this is not a repository. Run git init to get undo and worktrees.";
	return { ...diagnosis, status: "warning", detail: `${diagnosis.detail}, but ${but}` };
}

async function examineSandbox(root: string): Promise<Diagnosis> {
	const sandbox = await openSandbox(root);
	if (!sandbox.works)
		return {
			subject: "sandbox",
			status: "warning",
			detail: `${sandbox.why} Without it, plan mode runs only proven reads.`,
		};
	await sandbox.close();
	const detail = sandbox.isLayered
		? "Works: plan mode runs scripts and tests, and throws away what they write."
		: "Works: plan mode runs scripts and tests read-only. No layer can be put over this project, so caches start empty.";
	return { subject: "sandbox", status: "ok", detail };
}

function examineSettings(workspace: Workspace): Diagnosis[] {
	const problems = [...workspace.problems.map(formatProblem), ...folderObjections(workspace)];
	if (problems.length === 0) return [{ subject: "settings", status: "ok", detail: "No problems." }];
	return problems.map((detail) => ({ subject: "settings", status: "error", detail }));
}

export async function diagnose(workspace: Workspace): Promise<Diagnosis[]> {
	const [pi, git, sandbox] = await Promise.all([
		versionOf("pi"),
		examineGit(workspace.root),
		examineSandbox(workspace.root),
	]);
	return [
		versioned("node", process.versions.node, OLDEST_NODE, "Install a newer one from https://nodejs.org."),
		versioned("pi", pi, OLDEST_PI, "Install it with: npm install -g @earendil-works/pi-coding-agent"),
		git,
		sandbox,
		...examineSettings(workspace),
	];
}
