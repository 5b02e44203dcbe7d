// Makes a commit in the user's repository, as them, and moves a branch to it. Their hooks have run by then.
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { askGit, git, NO_HOOKS } from "../workspace/git.ts";

/** Time for a person to type a passphrase. */
const SIGNING_MS = 120_000;

/** The variables that stand in for the user's name, where git knows none. */
export async function identityIn(top: string): Promise<Record<string, string>> {
	if (await askGit(top, ["var", "GIT_COMMITTER_IDENT"])) return {};
	const [name, email] = ["Groundwork", "groundwork@localhost"];
	return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
}

export interface NewCommit {
	tree: string;
	parent?: string;
	/** The second parent of a merge. */
	merged?: string;
	message: string;
}

/** Gives its id. It is signed if the user's commits are. */
export async function writeCommit(top: string, { tree, parent, merged, message }: NewCommit): Promise<string> {
	const [env, signs] = await Promise.all([identityIn(top), askGit(top, ["config", "--type=bool", "commit.gpgSign"])]);
	const write = async (...flags: string[]): Promise<string> => {
		const args = ["commit-tree", ...flags, ...[parent, merged].flatMap((each) => (each ? ["-p", each] : [])), tree];
		return (
			await git(top, args, { env, input: `${message.trim()}\n`, signal: AbortSignal.timeout(SIGNING_MS) })
		).trim();
	};

	// Unsigned first, so that a failure after it is the key's.
	const unsigned = await write();
	if (signs !== "true") return unsigned;
	return write("--gpg-sign").catch((error: unknown) => {
		const advice = "Unlock your signing key, as by making a signed commit, and try again. The work is kept.";
		throw new GroundworkError("conflict", `The commit could not be signed. ${advice}\n${describeError(error)}`);
	});
}

/** Fails if `ref` is no longer at the commit's parent. */
export async function moveRef(
	top: string,
	ref: string,
	id: string,
	{ parent = "", message }: NewCommit,
): Promise<void> {
	await git(top, ["update-ref", "-m", `commit: ${message.split("\n")[0]}`, ref, id, parent], { config: [NO_HOOKS] });
}
