// Questions with known answers, from a repo's real history: which other files did a later commit change?
import { execFileSync } from "node:child_process";
import path from "node:path";

const COMMITS_BACK = 400;
const ASIDE = /(^|\/)(change(s|log)[^/]*|go\.sum|package\.json|jsr\.json|[^/]*[.-]lock(b|\.json|\.yaml)?)$/i;
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs)$/;
const TEST = /(^|\/)(tests?|__tests__)\/|[._](test|spec)\.|(^|\/)test_/;

export interface Case {
	given: string;
	others: string[];
}

export const gitLines = (cwd: string, ...args: string[]): string[] =>
	execFileSync("git", ["-c", "core.quotePath=false", ...args], { cwd, encoding: "utf8", maxBuffer: 1 << 28 }).split(
		"\n",
	);

/** The files of each commit that `git log` lists with these arguments. */
export function commitFiles(repo: string, ...args: string[]): string[][] {
	const log = gitLines(repo, "log", "--format=%x01", "--name-only", "--no-renames", ...args).join("\n");
	return log.split("\x01").map((commit) => commit.split("\n").filter(Boolean));
}

/** Checks out the old commit in `folder`, leaving the clone as it is, and gives a case for each later commit. */
export function prepareCases(clone: string, folder: string, back: number = COMMITS_BACK): Case[] {
	const [tip, base] = gitLines(clone, "rev-parse", `HEAD~${back - COMMITS_BACK}`, `HEAD~${back}`);
	gitLines(clone, "clone", "-q", "--shared", "--no-checkout", path.resolve(clone), folder);
	gitLines(folder, "checkout", "-q", "--detach", base);
	const existing = new Set(gitLines(folder, "ls-files"));
	return commitFiles(clone, "--first-parent", `${base}..${tip}`).flatMap((changed) => {
		const files = changed.filter((file) => existing.has(file) && !ASIDE.test(file));
		const given = files.find((file) => SOURCE.test(file) && !TEST.test(file));
		if (!given || files.length < 2 || files.length > 12) return [];
		return [{ given, others: files.filter((file) => file !== given) }];
	});
}

export function recall(cases: Case[], answers: Map<string, string[]>): number {
	const found = ({ given, others }: Case) => others.filter((file) => answers.get(given)?.slice(0, 10).includes(file));
	return cases.reduce((sum, each) => sum + found(each).length / each.others.length, 0) / cases.length;
}

/** The baseline: files by the number of commits that they share with the given one. */
export function coChangeRanker(folder: string): (given: string) => string[] {
	const existing = new Set(gitLines(folder, "ls-files").filter((file) => !ASIDE.test(file)));
	const commits = commitFiles(folder, "--no-merges").filter((files) => files.length <= 30);
	return (given) => {
		const partners = commits.filter((files) => files.includes(given)).flat();
		const groups = Map.groupBy(
			partners.filter((file) => file !== given && existing.has(file)),
			(file) => file,
		);
		return [...groups].sort((a, b) => b[1].length - a[1].length).map(([file]) => file);
	};
}
