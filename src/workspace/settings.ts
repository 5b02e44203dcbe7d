// The user's settings, overlaid by the project's. A project's come with a cloned repo, so they may only tighten.

import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { compile, type Static } from "@earendil-works/pi-schema";
import { describeError } from "./errors.ts";
import { agentFolder, displayPath, isInside, realPath, resolvePath } from "./paths.ts";
import { settingsSchema } from "./settings-schema.ts";

type SettingsFile = Static<typeof settingsSchema>;
export type Settings = SettingsFile & Required<Pick<SettingsFile, keyof typeof DEFAULTS>>;

/** Something wrong at a place in a file. */
export interface Problem {
	file: string;
	line: number;
	message: string;
}

export const PROJECT_SETTINGS = ".pi/groundwork.json";

export const DEFAULTS = {
	planFolder: "docs/plan",
	archiveFolder: "docs/archive",
	readOnlyCommands: [],
	allowReadOnlyTools: true,
	checkTimeoutSeconds: 300,
	watch: "step",
	reviewWork: true,
	suggestNextPlan: true,
	commitGate: true,
	compactAtPercent: 60,
	commonWords: [],
	uncommonWords: [],
	ultraplanModels: {},
	runTimeoutMinutes: 30,
	maxConcurrentRuns: 8,
	jobs: 4,
	writablePaths: [],
} satisfies SettingsFile;

const USER_ONLY = "may be set only in your own settings, not in a project's";

/** The agent may write in these folders, so a project cannot name just any: `src` or `.pi` would loosen the guard. */
function folderObjection(root: string, folder: string): string | undefined {
	if (!isInside(root, realPath(resolvePath(root, folder)))) return "must lie inside the project";
	const named = /(^|[-_.])(plans?|planning|archived?|archives)($|[-_.])/i.test(path.basename(folder));
	return named && !/(^|[/\\])\.git[/\\]/i.test(folder) ? undefined : 'must have "plan" or "archive" in its name';
}

function projectObjection(root: string, key: keyof SettingsFile, project: SettingsFile): string | undefined {
	switch (key) {
		case "planFolder":
		case "archiveFolder":
			return folderObjection(root, project[key] ?? "");
		case "allowReadOnlyTools":
			return project[key] ? USER_ONLY : undefined;
		case "reviewWork":
			return project[key] ? undefined : USER_ONLY;
		case "watch":
			return project[key] === "edit" ? undefined : USER_ONLY;
		case "readOnlyCommands":
		case "maxConcurrentRuns":
		case "jobs":
		case "worktreeSetup":
		case "writablePaths":
			return USER_ONLY;
		default:
			return undefined;
	}
}

/** A bad key is reported and dropped; the rest of the file still counts. */
function readSettings(
	root: string,
	file: string,
	problems: Problem[],
	objection?: typeof projectObjection,
): SettingsFile {
	if (!existsSync(file)) return {};
	let text = "";
	const report = (offset: number, message: string): void => {
		const line = text.slice(0, Math.max(offset, 0)).split("\n").length;
		problems.push({ file: displayPath(root, file), line, message });
	};
	let parsed: unknown;
	try {
		text = new TextDecoder().decode(readFileSync(file));
		parsed = JSON.parse(text.trim() ? text : "{}");
		if (typeof parsed !== "object" || !parsed || Array.isArray(parsed)) throw new Error("expected an object");
	} catch (error) {
		const message = describeError(error);
		report(Number(/position (\d+)/.exec(message)?.[1] ?? 0), `not valid JSON settings, so ignored: ${message}`);
		return {};
	}
	const validator = compile(settingsSchema);
	const kept: SettingsFile = {};
	for (const [key, value] of Object.entries(parsed)) {
		const result = validator.validate({ [key]: value });
		const reason = result.ok
			? objection?.(root, key as keyof SettingsFile, result.value)
			: result.errors.map((error) => `${error.path.slice(key.length + 2)} ${error.message}`.trim()).join("; ");
		if (reason) report(text.indexOf(JSON.stringify(key)), `setting "${key}" is ignored: ${reason}`);
		else if (result.ok) Object.assign(kept, result.value);
	}
	return kept;
}

export function loadSettings(root: string): { settings: Settings; problems: Problem[] } {
	const problems: Problem[] = [];
	const user = readSettings(root, path.join(agentFolder(), "groundwork.json"), problems);
	const project = readSettings(root, path.join(root, PROJECT_SETTINGS), problems, projectObjection);
	const ultraplanModels = { ...user.ultraplanModels, ...project.ultraplanModels };
	return { settings: { ...DEFAULTS, ...user, ...project, ultraplanModels }, problems };
}

export function formatProblem({ file, line, message }: Problem): string {
	return `${file}:${line}: ${message}`;
}
