// Commits of a run's work in the user's own checkout.
import { type Change, isWork, unsureFiles, withoutUnsure } from "../checkout/changes.ts";
import { commitChanges } from "../checkout/commit.ts";
import { Snapshots } from "../checkout/snapshots/store.ts";
import { isNewSecret } from "../checkout/uncommitted.ts";
import type { RunLog } from "../run/store.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { describeNoRepo } from "../workspace/git.ts";
import { listSome } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Service } from "./service.ts";

export function requireMessage(message: string): string {
	if (message.trim()) return message.trim();
	throw new GroundworkError("invalid", "Nothing was committed: the message is empty.");
}

export async function requireSnapshots(workspace: Workspace, runFolder: string): Promise<Snapshots> {
	const snapshots = await Snapshots.open(workspace, runFolder);
	if (snapshots) return snapshots;
	throw new GroundworkError("invalid", `Undo and step commits are off: ${await describeNoRepo(workspace.root)}.`);
}

/**
 * Is given the files that the user may have saved while a command of the agent ran. Gives those that are to count as the
 * agent's, or undefined to call it all off.
 */
export type Vouch = (files: string[]) => Promise<string[] | undefined>;

export interface Commit {
	/** The short one. */
	hash: string;
	/** A sentence for each kind of file that it leaves out. */
	leftOut: string[];
}

/** Commits those of a run's `changes` that are known to be the agent's. */
export async function commitInCheckout(
	service: Service,
	log: RunLog,
	changes: Change[],
	{ message, vouch }: { message: string; vouch: Vouch },
): Promise<Commit> {
	const { workspace, shell, by } = service;
	const text = requireMessage(message);
	const snapshots = await requireSnapshots(workspace, log.folder);
	const work = changes.filter(isWork);

	const unsure = unsureFiles(work.filter((change) => !isNewSecret(change)));
	const vouched = unsure.length ? await vouch(unsure) : [];
	if (!vouched) throw new GroundworkError("invalid", "Nothing was committed.");
	const left = unsure.filter((file) => !vouched.includes(file));
	const leftOut = left.length ? [`It leaves out what you may have changed yourself: ${listSome(left, 20)}.`] : [];

	const taken = withoutUnsure(work, vouched);
	if (left.length && !taken.length)
		throw new GroundworkError("invalid", `Nothing was committed: you may have changed ${listSome(left, 20)} yourself.`);
	const { hash, reformatted, secrets } = await commitChanges(snapshots, { cwd: workspace.root, shell }, taken, text);
	if (reformatted.length) await log.append({ type: "reformatted", by, changes: reformatted });
	if (secrets.length) leftOut.push(`It leaves out the secret ${listSome(secrets, 20)}.`);
	return { hash, leftOut };
}

export function describeCommit({ hash, leftOut }: Commit, what = ""): string {
	return [`Committed ${what && `${what} `}as ${hash}.`, ...leftOut].join(" ");
}
