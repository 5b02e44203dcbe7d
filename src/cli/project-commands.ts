// The commands about the project itself: locate, impact, expand, init and validate.
import { type Command, Option } from "commander";
import type { Impact } from "../project/impact/impact.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { displayPath, resolvePath } from "../workspace/paths.ts";
import { formatProblem } from "../workspace/settings.ts";
import { count, oneLine } from "../workspace/text.ts";
import { findRoot, openWorkspace } from "../workspace/workspace.ts";
import { currentWorkspace, examples, print, printJson, warn } from "./output.ts";

/** About what a planner is shown. */
const LOCATED_CHARACTERS = 28_000;

async function locate(words: string[], { json }: { json?: boolean }): Promise<void> {
	const request = words.join(" ");
	if (!request.trim())
		throw new GroundworkError("invalid", 'Say what to look for, as in: locate "limit login attempts"');

	const [workspace, search, { describeRanges, isWorthNaming }] = await Promise.all([
		currentWorkspace(),
		import("../project/locate/locate.ts"),
		import("../project/locate/report.ts"),
	]);
	const from = displayPath(workspace.root, process.cwd());
	const found = (await search.locate(workspace, request, { budget: LOCATED_CHARACTERS, from })).filter(isWorthNaming);
	if (!json) return print(table(found, describeRanges) || "Found nothing for that.");

	const files = found.map(({ path, score, ranges }) => ({
		path,
		score: Number(score.toFixed(4)),
		lines: ranges.map(({ first, last }) => [first, last]),
	}));
	printJson({ files });
}

function table<Row extends { path: string; score: number }>(rows: Row[], describe: (row: Row) => string): string {
	const width = Math.min(Math.max(...rows.map(({ path }) => path.length)), 50);
	const line = (row: Row): string => `${row.score.toFixed(2)}  ${oneLine(row.path).padEnd(width)}  ${describe(row)}`;
	return rows.map((row) => line(row).trimEnd()).join("\n");
}

function impactTable({ changed, related, omitted }: Impact): string {
	if (!related.length) return changed.length ? "Nothing else is related." : "No source or config file has changed.";
	const rows = table(related, ({ reasons }) => oneLine(reasons.join("; ")));
	return omitted ? `${rows}\nand ${omitted} more with less evidence` : rows;
}

async function impact(files: string[], options: { json?: boolean; yml?: boolean }): Promise<void> {
	const [workspace, { findImpact }] = await Promise.all([currentWorkspace(), import("../project/impact/impact.ts")]);
	const given = files.map((file) => displayPath(workspace.root, resolvePath(process.cwd(), file)));
	const uncommitted = async () => (await import("../project/changes.ts")).uncommittedFiles(workspace);
	const found = await findImpact(workspace, files.length ? given : await uncommitted());
	const skipped = found.skipped.map(({ path, reason }) => `${path}: ${reason}`).join("\n");
	if (files.length && !found.changed.length) throw new GroundworkError("not-found", skipped);
	if (skipped) warn(skipped);
	if (options.json) printJson(found);
	else print(options.yml ? (await import("../project/impact/report.ts")).impactYaml(found) : impactTable(found));
}

async function expand(words: string[], options: { fuzzy?: boolean; json?: boolean }): Promise<void> {
	const { findReferences, formatReferences } = await import("../project/references.ts");
	const references = await findReferences(await currentWorkspace(), words.join(" "), options.fuzzy === true);
	const advice = options.fuzzy ? "" : " Write one as [[name]], or add --fuzzy.";
	if (options.json) printJson({ references });
	else print(formatReferences(references) || `No references found.${advice}`);
}

async function init({ dryRun }: { dryRun?: boolean }): Promise<void> {
	const { initProject } = await import("../project/init.ts");
	for (const { file, created } of initProject(await currentWorkspace(), dryRun))
		print(`${created ? (dryRun ? "would create" : "created") : "kept"} ${file}`);
}

async function validate({ json }: { json?: boolean }): Promise<void> {
	const { validateProject } = await import("../project/validate.ts");
	const problems = await validateProject(await openWorkspace(findRoot(process.cwd())));
	if (json) printJson({ problems });
	else print(problems.map((problem) => oneLine(formatProblem(problem))).join("\n") || "No problems found.");
	if (!problems.length) return;
	if (!json) warn(count(problems.length, "problem"));
	process.exitCode = 1;
}

export function addProjectCommands(program: Command): void {
	program
		.command("locate")
		.description("rank the files and lines that a request is about")
		.argument("<text...>", "the request, in any language")
		// A request may start with the name of a flag.
		.allowUnknownOption()
		.option("--json", "print JSON, best first")
		.addHelpText("after", examples('locate "limit login attempts"', 'locate --json "parseQuery drops empty values"'))
		.action(locate);
	program
		.command("impact")
		.description("rank the files to look at when these change")
		.argument("[file...]", "files or folders (default: what is not yet committed)")
		.addOption(new Option("--json", "print JSON, best first").conflicts("yml"))
		.option("--yml", "print YAML, grouped into docs, tests and files")
		.addHelpText("after", examples("impact src/login.ts", "impact --yml"))
		.action(impact);
	program
		.command("expand")
		.description("find the files, headings and symbols that a request refers to")
		.argument("<text...>", "a request with [[references]]")
		.option("--fuzzy", "also follow paths, quoted names and names like PLAN_MODE")
		.option("--json", "print JSON")
		.addHelpText("after", examples('expand "Update [[README#Install]]"', 'expand --fuzzy "What does PLAN_MODE say?"'))
		.action(expand);
	program
		.command("init")
		.description("create AGENTS.md and the docs folders, overwriting nothing")
		.option("--dry-run", "only say what would be created")
		.addHelpText("after", examples("init --dry-run"))
		.action(init);
	program
		.command("validate")
		.description("check plans, links, traceability, names and settings; exit 1 on a problem")
		.option("--json", "print JSON")
		.addHelpText("after", examples("validate"))
		.action(validate);
}
