// The commit gate. Files that the agent changed are pending until it has been shown their impact, and a command that
// commits, pushes or publishes is held once while any are. The gate only informs: its refusal carries the report.
import { existsSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { listCommands, readCommandLine } from "../guard/shell/commands.ts";
import { judgeCommand } from "../guard/shell/programs/table.ts";
import { needsImpact, uncommittedFiles, type Watch, watchChanges } from "../project/changes.ts";
import { isVisible, projectPath } from "../project/files.ts";
import type { Impact } from "../project/impact/impact.ts";
import { heldCommand, impactReminder } from "../project/prompts.ts";
import { isRelease } from "../project/releases.ts";
import { load } from "../workspace/load.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** With more files than this outside git's care, looking at them around every command would cost too much. */
const MAX_WATCHED = 20_000;
/** How long the result of an edit waits for its impact. */
const PATIENCE_MS = 1000;

/** What is stored between sessions. */
export interface Pending {
	version: 1;
	files: string[];
	reminded: boolean;
}

/** A tool call that is about to run: an edit of `path`, or a shell `command`. */
export interface GatedCall {
	id: string;
	path?: string;
	command?: string;
}

export interface FinishedCall {
	id: string;
	failed: boolean;
	/** A plan is being executed, or a step is pinned. Its review has already listed the files that it missed. */
	isPlannedWork: boolean;
}

const NONE: Pending = { version: 1, files: [], reminded: false };

function onlyReads(command: string): boolean {
	const { commands, findings } = readCommandLine(command);
	return !findings.length && commands.every((each) => judgeCommand(each).effect === "read");
}

/** Models also give a list of files as one string: `a.ts, b.ts` or `["a.ts", "b.ts"]`. */
function splitFileList(cwd: string, given: string): string[] {
	if (existsSync(path.resolve(cwd, given))) return [given];

	const withoutBrackets = given.replace(/^\[(.*)\]$/s, "$1");
	return withoutBrackets.split(/\s*[",\n]\s*/).filter(Boolean);
}

async function lookUp(workspace: Workspace, files: string[]): Promise<Impact> {
	return (await load(() => import("../project/impact/impact.ts"))).findImpact(workspace, files);
}

const affectedIn = ({ related }: Impact): string[] =>
	related.filter(({ tie }) => tie !== "loose").map((each) => each.path);

export class CommitGate {
	/** Replaced on each change and never altered, so a caller can tell by identity when to store it. */
	#pending = NONE;
	/** By call id. The calls of one reply all start before any ends, so a commit may stand beside its own edits. */
	readonly #edits = new Map<string, string>();
	readonly #watches = new Map<string, Watch>();
	#watchesShell = true;
	#hasUnplannedChange = false;
	#lookUp?: { files: string[]; affected: Promise<string[]> };

	get pending(): Pending {
		return this.#pending;
	}

	restore({ settings }: Workspace, stored: unknown): void {
		const pending = stored as Pending | undefined;
		this.#pending = settings.commitGate && pending?.version === NONE.version ? pending : NONE;
		this.#hasUnplannedChange = false;
	}

	/** The impact of the given files, or else of all that is pending or uncommitted. Undefined if there are none. */
	async report(workspace: Workspace, cwd: string, given: string[]): Promise<string | undefined> {
		const named = given.flatMap((each) => splitFileList(cwd, each));
		const files = named.length ? named : [...this.#pending.files, ...(await uncommittedFiles(workspace))];
		if (!files.length) return undefined;

		const { yaml } = await this.#showImpact(workspace, files);
		return yaml;
	}

	/** Gives the reason if the call is held. */
	async beforeCall(workspace: Workspace, { id, path: target, command }: GatedCall): Promise<string | undefined> {
		if (!workspace.settings.commitGate) return undefined;

		const file = target && projectPath(workspace, target);
		if (file && needsImpact(file)) this.#edits.set(id, file);
		if (command === undefined) return undefined;

		const releases = listCommands(command).some(isRelease);
		const refusal = releases ? await this.#holdRelease(workspace) : undefined;
		if (refusal) return refusal;

		if (!onlyReads(command)) await this.#watchShell(workspace, id, releases);
		return undefined;
	}

	/** Makes the files that the call changed pending. */
	async afterCall(workspace: Workspace, call: FinishedCall): Promise<void> {
		const changed = await this.#changesOf(workspace, call);
		if (changed.length && !call.isPlannedWork) this.#hasUnplannedChange = true;

		const added = changed.filter((file) => !this.#pending.files.includes(file));
		if (added.length) this.#pending = { ...this.#pending, files: [...this.#pending.files, ...added] };
	}

	/**
	 * The reminder to look at the impact, if one is due: the changes affect another file. There is one until nothing is
	 * pending any more. A slow look-up is not waited for, and its reminder comes with a later call.
	 */
	async takeReminder(workspace: Workspace): Promise<string | undefined> {
		const { files, reminded } = this.#pending;
		const isDue = this.#hasUnplannedChange && files.length > 0 && !reminded;
		this.#hasUnplannedChange = false;
		if (isDue && this.#lookUp?.files !== files)
			this.#lookUp = { files, affected: lookUp(workspace, files).then(affectedIn, () => []) };
		if (reminded || this.#lookUp?.files !== files) return undefined;

		const affected = await Promise.race([this.#lookUp.affected, sleep(isDue ? PATIENCE_MS : 0, [], { ref: false })]);
		// Calls end side by side, so another may have given it meanwhile.
		if (affected.length === 0 || this.#pending.reminded || this.#pending.files.length === 0) return undefined;

		this.#pending = { ...this.#pending, reminded: true };
		return impactReminder(files, affected);
	}

	/** Forgets the calls that never finished, such as one that another extension blocked. */
	endTurn(): void {
		this.#edits.clear();
		this.#watches.clear();
	}

	async #watchShell(workspace: Workspace, id: string, mayCommit: boolean): Promise<void> {
		if (!this.#watchesShell) return;

		const watch = await watchChanges(workspace, mayCommit).catch(() => undefined);
		if (watch) this.#watches.set(id, watch);
		this.#watchesShell = watch !== undefined && watch.size <= MAX_WATCHED;
	}

	async #changesOf(workspace: Workspace, { id, failed }: FinishedCall): Promise<string[]> {
		const watch = this.#watches.get(id);
		if (watch) return watch.changes();

		const file = this.#edits.get(id);
		this.#edits.delete(id);
		if (!file || failed) return [];
		return (await isVisible(workspace, file)) ? [file] : [];
	}

	async #holdRelease(workspace: Workspace): Promise<string | undefined> {
		const files = [...new Set([...this.#pending.files, ...this.#edits.values()])];
		if (!files.length) return undefined;

		this.#edits.clear();
		const { yaml, isEmpty } = await this.#showImpact(workspace, files);
		return isEmpty ? undefined : heldCommand(files.length, yaml);
	}

	/** Looks the files up, after which they are no longer pending. */
	async #showImpact(workspace: Workspace, files: string[]): Promise<{ yaml: string; isEmpty: boolean }> {
		const { impactYaml } = await load(() => import("../project/impact/report.ts"));
		const impact = await lookUp(workspace, files);

		const shown = new Set([...impact.changed, ...files]);
		const left = this.#pending.files.filter((file) => !shown.has(file));
		if (left.length < this.#pending.files.length) {
			this.#pending = left.length ? { ...this.#pending, files: left } : NONE;
		}

		return { yaml: impactYaml(impact), isEmpty: affectedIn(impact).length === 0 };
	}
}
