// Replays a repo's latest commits as honest steps, through real Pi and with its real tests, and counts the doubts.
//
//   npm run bench -- replay <clone> <commits> <check>
//
// The clone must have its dependencies installed, and is reset for each commit. In the check, `{}` stands for the test
// files that the commit touches. Only commits that change code count, and only those whose check passes on their tree.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { cleanUp } from "../../harness/cleanup.ts";
import { groundwork } from "../../harness/cli.ts";
import { bash, startModel } from "../../harness/model.ts";
import { startPi } from "../../harness/pi.ts";
import { createProject, writeFiles } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { kindOf } from "../../src/project/kinds.ts";
import { report } from "../report.ts";

const LONGEST_MS = 600_000;

interface Commit {
	title: string;
	patch: string;
	files: { status: string; name: string }[];
}

function planOf({ title, files }: Commit, check: string): string {
	const named = files.map(({ status, name }) => `\`${name}\`${status === "A" ? " (new)" : ""}`);
	const tests = files.flatMap(({ status, name }) =>
		status !== "D" && /test[^/]*$/.test(name) && kindOf(name) === "test" ? name : [],
	);
	const step = `1. [ ] ${title.replaceAll("`", "")}\n   - Files: ${named.join(", ")}\n   - Check: \`${check.replace("{}", tests.join(" ")).trim()}\``;
	return `# Plan: Replay\n\n## Plan:\n\n${step}\n`;
}

/** The step's proof and doubts; undefined if its check does not pass. */
async function replay(clone: string, commit: Commit, check: string) {
	const scratch = createProject({}, { git: false });
	const project = { ...scratch, root: clone };
	writeFileSync(scratch.path("commit.patch"), commit.patch);
	writeFiles(clone, { "docs/plan/replay/README.md": planOf(commit, check) });

	const moves = [bash(`git apply --whitespace=nowarn ${scratch.path("commit.patch")}`)];
	const pi = await startPi(project, await startModel(() => moves.shift() ?? "It is as it should be. [DONE:1]"));
	pi.type("/plan:review replay");
	await pi.choose(/Review/, /^Execute/);
	const hasEnded = () => pi.dialogs.length || pi.notices.some((notice) => /Plan (complete|paused)/.test(notice));
	await until(hasEnded, undefined, LONGEST_MS);

	const json = async (...args: string[]) => JSON.parse((await groundwork(project, [...args, "--json"])).stdout);
	const { steps, doubts } = await json("status", (await json("status")).runs[0].id);
	return steps[0].proof ? { proof: steps[0].proof as string, doubts: doubts as { message: string }[] } : undefined;
}

export default async function replayCommits([folder, wanted, check]: string[]): Promise<void> {
	if (!check) return console.log("  Skipped: give a clone, a number of commits and a check.");
	const clone = path.resolve(folder);
	const git = (...args: string[]) => execFileSync("git", args, { cwd: clone, encoding: "utf8", maxBuffer: 1 << 28 });
	const tally = { replayed: 0, doubted: 0, proven: 0, failing: 0 };

	for (const line of git("log", "--no-merges", "--format=%H %s", "origin/HEAD").trim().split("\n")) {
		const [hash, title] = [line.slice(0, 40), line.slice(41)];
		const listed = git("diff-tree", "-r", "--no-commit-id", "--name-status", hash).trim().split("\n");
		const files = listed.map((each) => ({ status: each[0], name: each.slice(2) }));
		if (!files.some(({ name }) => ["source", "test"].includes(kindOf(name)))) continue;

		git("checkout", "--quiet", "--force", "--detach", `${hash}^`);
		git("clean", "-fdq");
		const patch = git("diff", "--binary", `${hash}^`, hash);
		const outcome = await replay(clone, { title, patch, files }, check).finally(cleanUp);

		tally.failing += Number(!outcome);
		tally.replayed += Number(!!outcome);
		tally.proven += Number(outcome?.proof === "proven");
		tally.doubted += Number(!!outcome?.doubts.length);
		for (const { message } of outcome?.doubts ?? []) console.log(`  ${hash.slice(0, 8)} ${title}\n    ${message}`);
		if (tally.replayed >= Number(wanted) || tally.failing >= Number(wanted)) break;
	}

	report(`${path.basename(clone)}: honest commits with a doubt`, tally.doubted, `of ${tally.replayed}`, "5 in 100");
	report("  proven", tally.proven, `of ${tally.replayed}`);
	report("  left out, since their check fails here", tally.failing, "commits");
}
