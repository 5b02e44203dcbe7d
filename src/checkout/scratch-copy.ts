// A throwaway copy of the checkout, in which a check can be tried without touching anything of the user's.
import { copyFileSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { git, splitNul } from "../workspace/git.ts";
import type { Change } from "./changes.ts";
import type { Place } from "./check.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { redirect } from "./redirection.ts";

export const DEPENDENCY_FOLDERS = ["node_modules", ".venv", "venv", "vendor"];
/** Tools write to these among the dependencies, and would do so through a link. */
const CACHES = /^\.(cache|tmp|vite)/;
const MAX_IGNORED_BYTES = 1 << 20;

/** Of what git ignores: small files such as `.env`, and installed dependencies. Build output is made afresh. */
async function bringIgnored(top: string, copy: string): Promise<void> {
	const flags = ["--others", "--ignored", "--exclude-standard", "--directory"];
	for (const name of splitNul(await git(top, ["ls-files", "-z", ...flags]))) {
		const [from, to] = [path.join(top, name), path.join(copy, name)];
		const stat = statSync(from, { throwIfNoEntry: false });
		if (stat?.isDirectory() && DEPENDENCY_FOLDERS.includes(path.basename(name))) {
			// Entry by entry: an installer that empties the folder then removes only links.
			mkdirSync(to, { recursive: true });
			for (const entry of readdirSync(from).filter((each) => !CACHES.test(each)))
				symlinkSync(path.join(from, entry), path.join(to, entry), "junction");
		} else if (stat?.isFile() && stat.size <= MAX_IGNORED_BYTES) {
			mkdirSync(path.dirname(to), { recursive: true });
			copyFileSync(from, to);
		}
	}
}

/** A repository for checks that ask git. It borrows the user's objects, and has its own refs and no remote. */
async function bringHistory(top: string, copy: string): Promise<void> {
	const flags = ["--quiet", "--mirror", "--shared", "--config=clone.defaultRemoteName=origin"];
	await git(copy, ["clone", ...flags, "--", top, ".git"]);
	const config = ["config", "--file", path.join(".git", "config")];
	await git(copy, [...config, "--remove-section", "remote.origin"]);
	await git(copy, [...config, "core.bare", "false"]);
	await git(copy, ["reset", "--quiet"]);
}

/** Calls `work` with the place that stands for `place` in a copy of the work tree, which lacks the changes `without`. */
export async function inScratchCopy<T>(
	checkpoints: Checkpoints,
	place: Place,
	without: Change[],
	work: (copy: Place) => Promise<T>,
): Promise<T> {
	const { top } = checkpoints;
	const copy = await realpath(await mkdtemp(path.join(tmpdir(), "groundwork-copy-")));
	try {
		await bringHistory(top, copy);
		await checkpoints.copyTo(copy, without);
		await bringIgnored(top, copy);
		const cwd = path.join(copy, path.relative(top, place.cwd));
		mkdirSync(cwd, { recursive: true });

		const { rewrite = String, env } = (await redirect(top, copy, place.shell)) ?? {};
		const toCopy = (command: string): string => rewrite(place.redirection?.rewrite(command) ?? command);
		const outer = Object.entries(place.redirection?.env ?? {}).map(([name, value]) => [name, rewrite(value)]);
		return await work({
			...place,
			cwd,
			redirection: { rewrite: toCopy, env: { ...Object.fromEntries(outer), ...env } },
		});
	} finally {
		await rm(copy, { recursive: true, force: true });
	}
}
