import { existsSync } from "node:fs";
import path from "node:path";
import { type Identity, identify } from "./identity.ts";
import { realPath, resolvePath } from "./paths.ts";
import { DEFAULTS, loadSettings, PROJECT_SETTINGS, type Problem, type Settings } from "./settings.ts";

/** One project: where it is, its settings, and where Groundwork keeps things for it. All paths are absolute. */
export interface Workspace extends Identity {
	/** The real path of the folder that Pi runs in. Paths in plans are relative to it. */
	root: string;
	settings: Settings;
	/** What was wrong with the settings files. */
	problems: Problem[];
	planFolder: string;
	archiveFolder: string;
}

export async function openWorkspace(folder: string): Promise<Workspace> {
	const root = realPath(path.resolve(folder));
	const { settings, problems } = loadSettings(root);
	return {
		root,
		settings,
		problems,
		planFolder: resolvePath(root, settings.planFolder),
		archiveFolder: resolvePath(root, settings.archiveFolder),
		...identify(root),
	};
}

/** For a command run in a subfolder: the nearest folder up to the repo's top that has plans, else that top. */
export function findRoot(cwd: string): string {
	let withPlans: string | undefined;
	for (let folder = cwd; folder !== path.dirname(folder); folder = path.dirname(folder)) {
		const has = (name: string): boolean => existsSync(path.join(folder, name));
		if (has(PROJECT_SETTINGS) || has(DEFAULTS.planFolder) || has(`${DEFAULTS.archiveFolder}/plan`))
			withPlans ??= folder;
		if (has(".git")) return withPlans ?? folder;
	}
	return cwd;
}
