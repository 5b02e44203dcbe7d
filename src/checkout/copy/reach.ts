// Without a sandbox, nothing keeps a copy's commands from the user's checkout. So that is watched while they run, and
// what they overwrite is kept.
import path from "node:path";
import { askGit, git } from "../../workspace/git.ts";
import { type Change, isOfFolder } from "../changes.ts";
import type { Stray } from "../outcomes.ts";
import { Recorder } from "../snapshots/recorder.ts";
import { Snapshots, snapshotsFolder } from "../snapshots/store.ts";
import { exportEarlier } from "../snapshots/take-back.ts";
import type { ProjectCopy } from "./project-copy.ts";

/** A variable, a substitution, a way up, or an absolute path other than a device's. */
const LEADS_OUT = /[$`~]|\.\.(?![.\w])|(?:^|[\s"'=(<>:])\/(?!dev\/)[\w.]/;

/** Whether commands could have found the checkout. If not, a change there is the user's own, who may well be at work. */
async function couldReach(copy: ProjectCopy, commands: string[]): Promise<boolean> {
	if (commands.some((command) => LEADS_OUT.test(command.replaceAll(copy.top, ".").replaceAll("$?", "")))) return true;
	const names = ["-e", copy.project.top, "-e", `../${path.basename(copy.project.top)}`];
	return (await askGit(copy.top, ["grep", "--quiet", "--untracked", "-IF", ...names])) !== undefined;
}

async function readRefs(top: string): Promise<Set<string>> {
	const refs = await git(top, ["for-each-ref", "--format=%(objectname) %(refname:short)", "refs/heads", "refs/stash"]);
	// Each run moves its own branch.
	return new Set(refs.split("\n").filter((line) => line && !line.includes(" groundwork/")));
}

/** The function that it gives ends the watch. It takes the commands that ran, as they were rewritten. */
export async function watchCheckout(
	copy: ProjectCopy,
	{ isInPlan, isPlan }: Record<"isInPlan" | "isPlan", (name: string) => boolean>,
): Promise<(commands: string[]) => Promise<Stray | undefined>> {
	const { project, runFolder: folder } = copy;
	const recorder = Recorder.of(new Snapshots(project, path.join(snapshotsFolder(folder), "checkout")));
	const [before, refsBefore] = await Promise.all([recorder.take(), readRefs(project.top)]);

	return async (commands) => {
		if (!commands.length) return undefined;
		const [after, refs] = await Promise.all([recorder.take(), readRefs(project.top)]);
		const isNamed = ({ path: name }: Change): boolean =>
			commands.some((command) => command.includes(path.basename(name)));
		// The user's dev server writes ignored files all the time.
		const all = (await recorder.between(before, after)).filter(
			(change) => !change.staged && !isOfFolder(change) && !isPlan(change.path) && (!change.unseen || isNamed(change)),
		);
		const moved = [...refsBefore, ...refs]
			.filter((line) => refsBefore.has(line) !== refs.has(line))
			.map((line) => `git's ${line.replace(/^\w+ /, "")}`);
		if (!all.length && !moved.length) return undefined;
		if (!all.some((change) => isInPlan(change.path) || isNamed(change)) && !(await couldReach(copy, commands)))
			return undefined;

		const keptIn = path.join(folder, "overwritten", String(before.at));
		const kept = await exportEarlier(recorder.snapshots, await recorder.keep(all, before), keptIn);
		return {
			files: [...all.map((change) => change.path), ...new Set(moved)],
			keptIn: kept.length ? keptIn : undefined,
		};
	};
}
