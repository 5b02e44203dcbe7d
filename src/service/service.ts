// What every operation and view works on: one project, the store of its runs, and who is asking.
import { statSync } from "node:fs";
import { userInfo } from "node:os";
import { type Shell, shellOutsidePi } from "../checkout/shell.ts";
import { runIds } from "../run/files/locations.ts";
import { fileStore } from "../run/files/store.ts";
import { projectOfRun } from "../run/ids.ts";
import type { RunStore } from "../run/store.ts";
import { upgradeProject } from "../run/upgrade/project-v1.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { identify, rootOfProject } from "../workspace/identity.ts";
import { realPath, resolvePath } from "../workspace/paths.ts";
import { findRoot, openWorkspace, type Workspace } from "../workspace/workspace.ts";
import type { PiSession } from "./pi-session.ts";
import type { Command } from "./spawn.ts";

export interface ServiceOptions {
	/** Through what the user decides, for the audit: `cli`, `pi`, `board`. */
	via: string;
	/** Inside Pi: the command that starts it again. */
	pi?: Command;
	/** For a board that was opened from Pi: the session that acts on its decisions. */
	session?: PiSession;
	/** Inside Pi: the shell that it gives its agent. */
	shell?: Shell;
}

export interface Service extends Omit<ServiceOptions, "via"> {
	workspace: Workspace;
	store: RunStore;
	shell: Shell;
	/** Who decides, and through what: `ana (cli)`. */
	by: string;
}

export { shellOf } from "../checkout/shell.ts";

function userName(): string {
	try {
		return userInfo().username;
	} catch {
		return "user";
	}
}

export async function openService(
	workspace: Workspace,
	{ via, shell = shellOutsidePi(), ...options }: ServiceOptions,
): Promise<Service> {
	await upgradeProject(fileStore, workspace);
	return { ...options, workspace, shell, store: fileStore, by: `${userName()} (${via})` };
}

/** Pi takes the folder that it was started in for the project, so one that has runs of its own is one here too. */
function projectAround(cwd: string): string {
	const root = findRoot(cwd);
	return root !== cwd && runIds(identify(realPath(cwd)).id).length > 0 ? cwd : root;
}

/** The project in `folder`; by default the one in PI_REPO_ROOT, else the one that this process is in. */
export async function serviceIn(folder: string | undefined, options: ServiceOptions): Promise<Service> {
	const named = process.env.PI_REPO_ROOT;
	const root = folder ?? (named ? resolvePath(process.cwd(), named) : projectAround(process.cwd()));
	if (statSync(root, { throwIfNoEntry: false })?.isDirectory()) return openService(await openWorkspace(root), options);
	throw new GroundworkError("not-found", `${folder ? "repoRoot" : "PI_REPO_ROOT"} names no folder: ${root}`);
}

/** Whichever project has the run. */
export async function serviceOfRun(suffix: string, options: ServiceOptions): Promise<Service> {
	const { id, state } = await fileStore.open(suffix);
	// A project that has moved is found again by being opened, and it may be the one that this process is in.
	const here = realPath(projectAround(process.cwd()));
	const project = projectOfRun(id);
	const root = identify(here).id === project ? here : (rootOfProject(project) ?? state.request.repoRoot);
	return openService({ ...(await openWorkspace(root)), id: project }, options);
}
