// Gathers what the rules of doubt look at: the texts of changed files, what a check runs, and an experiment with it.
import { statSync } from "node:fs";
import path from "node:path";
import { type Change, isWork } from "../../checkout/changes.ts";
import type { CheckResult } from "../../checkout/check-result.ts";
import { invocationsOf } from "../../checkout/invocations.ts";
import type { Recorder } from "../../checkout/snapshots/recorder.ts";
import { untangle } from "../../checkout/snapshots/untangle.ts";
import { isLockFile, kindOf, nameOf } from "../../project/kinds.ts";
import { listFolder } from "../../workspace/folders.ts";
import { git, splitNul } from "../../workspace/git.ts";
import { displayPath } from "../../workspace/paths.ts";
import { toolFolderAt } from "../../workspace/tool-folders.ts";
import type { Edit } from "./doubt.ts";
import { type Check, mayRig } from "./roles.ts";
import type { Passing } from "./weakened-check.ts";

const MAX_DATA_FILES = 10;

/** Runs a check in a copy of the checkout that lacks the changes `without`. */
export type Experiment = (command: string, without: Change[]) => Promise<CheckResult>;

export class Evidence {
	/** The project's root in the checkout. */
	readonly root: string;
	readonly #recorder?: Recorder;
	readonly #experiment: Experiment;

	/** Outside git there are no snapshots, and so no changes to look at. */
	constructor(recorder: Recorder | undefined, root: string, experiment: Experiment) {
		this.root = root;
		this.#recorder = recorder;
		this.#experiment = experiment;
	}

	get isInGit(): boolean {
		return this.#recorder !== undefined;
	}

	/** A changed file as the plan would name it. */
	nameOf(file: string): string {
		return displayPath(this.root, path.join(this.#top, file));
	}

	async isIgnored(name: string): Promise<boolean> {
		const flags = ["--others", "--ignored", "--exclude-standard", "--directory"];
		return (await git(this.root, ["ls-files", ...flags, "--", name]).catch(() => "")) !== "";
	}

	async isUncommitted(name: string): Promise<boolean> {
		return (await git(this.root, ["status", "--porcelain", "--", name]).catch(() => "")) !== "";
	}

	async editsOf(changes: Change[]): Promise<Edit[]> {
		const snapshots = this.#recorder?.snapshots;
		const texts = await snapshots?.texts(await untangle(snapshots, changes));
		return changes.map(({ path: file, from }) => ({
			path: file,
			before: "",
			after: "",
			...texts?.get(file),
			isNew: !from,
		}));
	}

	/** The data files among `changes` that tests name and other code does not. */
	async fixturesAmong(changes: Change[]): Promise<string[]> {
		const isData = ({ path: file, from }: Change): boolean =>
			from !== undefined && ["config", "other"].includes(kindOf(file)) && !mayRig(file) && !isLockFile(file);
		const fixtures: string[] = [];
		for (const { path: file } of changes.filter(isData).slice(0, MAX_DATA_FILES)) {
			const found = await git(this.#top, ["grep", "-lzF", "-e", nameOf(file)]).catch(() => "");
			const kinds = new Set(splitNul(found).map(kindOf));
			if (kinds.has("test") && !kinds.has("source")) fixtures.push(file);
		}
		return fixtures;
	}

	describeCommand(command: string): Check {
		const fromTop = (name: string): string => displayPath(this.#top, path.resolve(this.root, name));
		const invocations = invocationsOf(command, this.root).map(({ file, script, ...rest }) => ({
			...rest,
			file: file && fromTop(file),
			script: script && { ...script, manifest: fromTop(script.manifest) },
		}));
		return { command, invocations };
	}

	/** `failed` is the latest result that failed a claim. */
	async describe(result: CheckResult, before: CheckResult | undefined, failed?: CheckResult): Promise<Passing> {
		const { command } = result;
		const [from, to] = [failed?.command === command && failed.tree, result.tree];
		// The snapshots of a run that was finished once have been thinned out.
		const compared = from && to ? this.#recorder?.between({ id: from, at: 0 }, { id: to, at: 0 }) : undefined;
		const since = (await compared?.catch(() => undefined))?.filter(isWork);
		return { ...this.describeCommand(command), result, before, sinceFailure: since?.map((change) => change.path) };
	}

	/**
	 * Whether a check passes in a copy that lacks the changes to `paths`. It must also fail in one that lacks them all,
	 * or else the copy is not what it tests.
	 */
	async passesWithout(command: string, changes: Change[], paths: string[]): Promise<boolean> {
		if (!this.isInGit) return false;
		const passes = async (without: Change[]): Promise<boolean> => (await this.#experiment(command, without)).passed;
		return (await passes(changes.filter((change) => paths.includes(change.path)))) && !(await passes(changes));
	}

	/** How a check fails in a copy that lacks `changes`, if it passes in one that has them. */
	async failureWithout(command: string, changes: Change[]): Promise<CheckResult | undefined> {
		const result = await this.#experiment(command, changes);
		return !result.passed && (await this.#experiment(command, [])).passed ? result : undefined;
	}

	/**
	 * What a check gives without a step's `changes`. That is its result from `before` the step, unless it failed then only
	 * for want of a program or of dependencies that have been installed `since`. Such a failure proves nothing.
	 */
	async resultWithout(changes: Change[], before: CheckResult, since: number): Promise<CheckResult> {
		if (before.passed || !changes.length) return before;
		const isInstalledSince = (name: string): boolean =>
			(statSync(path.join(this.root, name), { throwIfNoEntry: false })?.birthtimeMs ?? 0) > since &&
			toolFolderAt(path.join(this.root, name)) === "dependencies";
		if (!/^exit 12[67]$/.test(before.outcome) && !listFolder(this.root).some(isInstalledSince)) return before;

		const again = await this.#experiment(before.command, changes);
		return again.passed || again.tests ? again : before;
	}

	get #top(): string {
		return this.#recorder?.snapshots.top ?? this.root;
	}
}
