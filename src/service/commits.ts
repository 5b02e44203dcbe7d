// Commits of a run's work in the user's own checkout.
import { type Change, isWork, partsOf, unsureFiles, withoutUnsure } from "../checkout/changes.ts";
import { commitChanges } from "../checkout/commit.ts";
import { blobIn } from "../checkout/entries.ts";
import { readPatch, SIGNS } from "../checkout/patch.ts";
import { Snapshots } from "../checkout/snapshots/store.ts";
import { isNewSecret } from "../checkout/uncommitted.ts";
import { isSecret } from "../project/secrets.ts";
import type { RunLog } from "../run/store.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { describeNoRepo } from "../workspace/git.ts";
import { clip, listSome } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Service } from "./service.ts";

const MAX_PREVIEWS = 50;
const PREVIEW_LINES = 4;

export function requireMessage(message: string): string {
	if (message.trim()) return message.trim();
	throw new GroundworkError("invalid", "Nothing was committed: the message is empty.");
}

export async function requireSnapshots(workspace: Workspace, runFolder: string): Promise<Snapshots> {
	const snapshots = await Snapshots.open(workspace, runFolder);
	if (snapshots) return snapshots;
	throw new GroundworkError("invalid", `Undo and step commits are off: ${await describeNoRepo(workspace.root)}.`);
}

/** A file that the user may have saved while a command of the agent ran, with the first lines that changed then. */
export interface UnsureFile {
	path: string;
	lines: string[];
}

/** Gives the files that are the agent's and those that the user says are theirs, or undefined to call it all off. */
export type Vouch = (files: UnsureFile[]) => Promise<{ agents: string[]; users?: string[] } | undefined>;

/** For a screen that cannot ask. */
export const vouchFor =
	(all: boolean | undefined): Vouch =>
	async (files) => ({ agents: all ? files.map(({ path }) => path) : [] });

/** Has `vouch` decide on the unsure files among `changes`. `left` are those that are not known to be the agent's. */
export async function askAbout(snapshots: Snapshots, changes: Change[], vouch: Vouch) {
	const names = unsureFiles(changes);
	const shown = changes.filter(({ path, unsure }) => unsure && names.indexOf(path) < MAX_PREVIEWS && !isSecret(path));
	const parts = shown.flatMap((change) => (partsOf(change) ?? [change]).findLast(({ unsure }) => unsure) ?? []);
	const diffs = parts.length ? readPatch(await snapshots.patch(parts, "--unified=0").catch(() => "")) : [];
	const linesOf = (name: string): string[] =>
		(diffs.find(({ path }) => path === name)?.lines ?? [])
			.filter(({ kind }) => kind !== "hunk")
			.slice(0, PREVIEW_LINES)
			.map(({ kind, text }) => SIGNS[kind] + clip(text, 70));

	const answer = names.length ? await vouch(names.map((path) => ({ path, lines: linesOf(path) }))) : { agents: [] };
	return answer && { users: [], ...answer, left: names.filter((name) => !answer.agents.includes(name)) };
}

/** Throws if `entries` are among those that have expired, or that `prune` has freed. */
export async function requireStored(
	snapshots: Snapshots,
	entries: (string | undefined)[],
	what: string,
): Promise<void> {
	if (!(await snapshots.keep(entries.flatMap((entry) => blobIn(entry) ?? []))).length) return;
	throw new GroundworkError(
		"not-found",
		`Nothing was ${what}: the snapshots of this work have expired, or were pruned.`,
	);
}

export interface Commit {
	/** The short one. */
	hash: string;
	/** What it leaves out, and what the hooks did, in sentences. */
	notes: string[];
}

/** Commits those of a run's `changes` that are known to be the agent's. */
export async function commitInCheckout(
	service: Service,
	log: RunLog,
	changes: Change[],
	{ message, vouch, within }: { message: string; vouch: Vouch; within: "unsettled" | "all" },
): Promise<Commit> {
	const { workspace, shell, by } = service;
	const text = requireMessage(message);
	const snapshots = await requireSnapshots(workspace, log.folder);
	const work = changes.filter(isWork);

	await requireStored(
		snapshots,
		work.flatMap(({ from, to }) => [from, to]),
		"committed",
	);

	const answer = await askAbout(
		snapshots,
		work.filter((change) => !isNewSecret(change)),
		vouch,
	);
	if (!answer) throw new GroundworkError("invalid", "Nothing was committed.");
	const { agents, users, left } = answer;
	if (users.length) await log.append({ type: "disowned", by, files: users, within });

	const place = { cwd: workspace.root, shell };
	const committed = await commitChanges(snapshots, place, withoutUnsure(work, agents), text);
	const mayBeYours = `you may have changed ${listSome(left, 20)} yourself`;
	if (!committed)
		throw new GroundworkError(
			"invalid",
			`Nothing was committed: ${left.length ? mayBeYours : "no change is left to commit"}.`,
		);

	const { hash, reformatted, secrets, dropped } = committed;
	if (reformatted.length) await log.append({ type: "reformatted", by, changes: reformatted });
	const notes = [
		left.length && `It leaves out what may be yours in ${listSome(left, 20)}.`,
		secrets.length && `It leaves out the secret ${listSome(secrets, 20)}.`,
		dropped.length && `Your hooks took ${listSome(dropped)} out of it.`,
		reformatted.length && `Your hooks changed ${listSome(reformatted.map(({ path }) => path))}.`,
	];
	return { hash, notes: notes.flatMap((note) => note || []) };
}

export function describeCommit({ hash, notes }: Commit, what = ""): string {
	return [`Committed ${what && `${what} `}as ${hash}.`, ...notes].join(" ");
}
