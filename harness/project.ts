// A throwaway project with its own HOME.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { onCleanUp } from "./cleanup.ts";

export function scratchFolder(): string {
	const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "groundwork-")));
	onCleanUp(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
	return folder;
}

export function scratchEnv(home: string): Record<string, string> {
	return {
		PATH: `${path.dirname(process.execPath)}${path.delimiter}${process.env.PATH}`,
		HOME: home,
		...(process.platform === "win32" && { USERPROFILE: home, ProgramFiles: process.env.ProgramFiles }),
		LANG: "C.UTF-8",
		PI_OFFLINE: "1",
		GIT_CONFIG_NOSYSTEM: "1",
		GIT_AUTHOR_NAME: "Test",
		GIT_AUTHOR_EMAIL: "test@example.invalid",
		GIT_COMMITTER_NAME: "Test",
		GIT_COMMITTER_EMAIL: "test@example.invalid",
	};
}

export function writeFiles(folder: string, files: Record<string, string | Buffer>): void {
	for (const [name, content] of Object.entries(files)) {
		const file = path.join(folder, name);
		fs.mkdirSync(path.dirname(file), { recursive: true });
		fs.writeFileSync(file, content);
	}
}

/** Mode and content of every path below `folder`, to prove that nothing was written. */
export function snapshot(folder: string, skip: (name: string) => boolean = () => false): Record<string, string> {
	const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) => {
		const file = path.join(entry.parentPath, entry.name);
		const name = path.relative(folder, file);
		if (skip(name)) return [];
		const content = entry.isSymbolicLink() ? fs.readlinkSync(file) : entry.isFile() ? fs.readFileSync(file) : "";
		return [[name, `${fs.lstatSync(file).mode} ${createHash("sha1").update(content).digest("hex")}`]];
	});
	return Object.fromEntries(entries);
}

export interface ProjectOptions {
	/** Make it a git repo with `files` committed. Default: true. */
	git?: boolean;
	/** The user's own Groundwork settings. */
	settings?: object;
	/** The project folder's name. */
	name?: string;
}

export type Project = ReturnType<typeof createProject>;

export function createProject(files: Record<string, string | Buffer> = {}, options: ProjectOptions = {}) {
	const base = scratchFolder();
	const root = path.join(base, options.name ?? "project");
	const home = path.join(base, "home");
	const agent = path.join(home, ".pi", "agent");
	const env = scratchEnv(home);
	fs.mkdirSync(root, { recursive: true });
	fs.mkdirSync(agent, { recursive: true });
	const project = {
		root,
		home,
		agent,
		env,
		path: (name: string) => path.join(root, name),
		write: (more: Record<string, string | Buffer>) => writeFiles(root, more),
		read: (name: string) => fs.readFileSync(path.join(root, name), "utf8"),
		has: (name: string) => fs.existsSync(path.join(root, name)),
		git: (...args: string[]) =>
			execFileSync("git", args, { cwd: root, env, encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" }),
		commit(message = "Change") {
			project.git("add", "-A");
			project.git("commit", "-q", "--allow-empty", "-m", message);
		},
		/** Opens the project in this process, which from now on uses the project's agent folder. */
		async workspace() {
			process.env.PI_CODING_AGENT_DIR = agent;
			onCleanUp(() => delete process.env.PI_CODING_AGENT_DIR);
			return (await import("../src/workspace/workspace.ts")).openWorkspace(root);
		},
	};
	project.write(files);
	if (options.settings) writeFiles(agent, { "groundwork.json": JSON.stringify(options.settings) });
	if (options.git ?? true) {
		project.git("init", "-q", "-b", "main", "--template=");
		project.commit("Start");
	}
	return project;
}
