// Checks a plan against the project, for the person who reviews it.
import { existsSync, type Stats, statSync } from "node:fs";
import path from "node:path";
import { describeUnclear } from "../plan/checks.ts";
import { filesIn, readField, type StepFile } from "../plan/fields.ts";
import type { Plan, Step } from "../plan/parse.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { listFiles, projectPath, upwardFrom } from "./files.ts";
import { findImpact } from "./impact/impact.ts";
import { kindOf, nameOf } from "./kinds.ts";
import { nearestPath } from "./nearest-path.ts";

export interface Finding {
	kind: "missing-file" | "missing-program" | "no-check" | "ambiguous-check" | "unmentioned" | "changed";
	step?: number;
	path?: string;
	/** The real path that a missing file most likely meant. */
	nearest?: string;
	/** A whole sentence, which names the step and the path. */
	message: string;
}

interface Named {
	step: Step;
	file: string;
	isNew: boolean;
	/** Under `Files:`, rather than quoted in prose. */
	isListed: boolean;
}

const MAX_UNMENTIONED = 5;
const MAX_SUGGESTIONS = 30;
const NOT_A_PATH = /[*?{}<>$|]|\.\.\.(?!\w)|…|:\/\//;

/** The files under a step's `Files:`, then the paths that its other lines quote. */
function filesOf({ files, lines }: Step): (StepFile & { isListed: boolean })[] {
	const listed = files.filter(({ path: file }) => file.includes("/") || kindOf(file) !== "other");
	const prose = lines.filter(
		(line) => line.kind !== "code" && line.text.includes("`") && readField(line)?.name !== "check",
	);
	const quoted = prose
		.flatMap(({ text }) => filesIn(text))
		.filter(({ path: file }) => /^[^\s@]+\/\S+$/.test(file) && kindOf(file) !== "other")
		.filter((each) => !listed.some(({ path: file }) => file === each.path));
	return [
		...listed.map((each) => ({ ...each, isListed: true })),
		...quoted.map((each) => ({ ...each, isListed: false })),
	];
}

function namedFiles(workspace: Workspace, plan: Plan): Named[] {
	return plan.steps.flatMap((step) => {
		const named = filesOf(step).flatMap(({ path: written, isNew, isListed }) => {
			const file = NOT_A_PATH.test(written) ? undefined : projectPath(workspace, written);
			return file ? [{ step, file, isNew, isListed }] : [];
		});
		return named.filter((each, index) => named.findIndex(({ file }) => file === each.file) === index);
	});
}

async function missingFiles(workspace: Workspace, named: Named[]): Promise<Finding[]> {
	const created = new Set<string>();
	const folders = new Set<string>();
	const missing = named.filter(({ step, file, isNew }) => {
		if (isNew) for (const each of upwardFrom(file)) (each === file ? created : folders).add(each);
		const willExist = folders.has(file) || upwardFrom(file).some((each) => created.has(each));
		return step.state !== "done" && !willExist && !existsSync(path.join(workspace.root, file));
	});

	const files = missing.length ? await listFiles(workspace) : [];
	return missing.flatMap(({ step: { number }, file, isListed }, index): Finding[] => {
		const nearest = index < MAX_SUGGESTIONS ? nearestPath(files, file) : undefined;
		// Prose seldom marks a file as new, so there only a near miss of a real path is taken for a mistake.
		if (!isListed && !nearest) return [];

		const advice = nearest ? ` The nearest real path is ${nearest}.` : "";
		const message = `Step ${number} names ${file}, which does not exist and is not marked (new).${advice}`;
		return [{ kind: "missing-file", step: number, path: file, nearest, message }];
	});
}

function uncheckedSteps({ steps, unclearChecks }: Plan): Finding[] {
	const unclear = Map.groupBy(unclearChecks, ({ step }) => step);
	return steps.flatMap(({ number, state, checks }): Finding[] => {
		if (state === "done") return [];
		const own = unclear.get(number);
		if (own) return own.map((check) => ({ kind: "ambiguous-check", step: number, message: describeUnclear(check) }));
		return checks.length ? [] : [{ kind: "no-check", step: number, message: `Step ${number} has no check.` }];
	});
}

async function unmentionedFiles(workspace: Workspace, plan: Plan, named: Named[]): Promise<Finding[]> {
	const isFile = (file: string): boolean => !!statOf(workspace, file)?.isFile();
	const files = named.filter(({ step }) => step.state !== "done").map(({ file }) => file);
	if (!files.some(isFile)) return [];
	const { changed, related } = await findImpact(workspace, files.filter(isFile));
	const words = new Set(plan.text.split(/[\s`"'()[\],;:]+/).map((word) => word.replace(/\.$/, "")));
	return related
		.filter(({ path: file, tie }) => tie === "strong" && !plan.text.includes(file) && !words.has(nameOf(file)))
		.slice(0, MAX_UNMENTIONED)
		.map(({ path: file, reasons: [reason = ""] }) => {
			const why = changed.length === 1 ? reason.replace(/\bit\b/, () => changed[0] ?? "") : reason;
			return { kind: "unmentioned", path: file, message: `The plan never mentions ${file} (${why}).` };
		});
}

function statOf({ root }: Workspace, file: string): Stats | undefined {
	const absolute = path.join(root, file);
	return existsSync(absolute) ? statSync(absolute) : undefined;
}

/** A file that a finished step names was changed by the plan itself. */
function changedFiles(workspace: Workspace, named: Named[], writtenAt: number): Finding[] {
	return [...Map.groupBy(named, ({ file }) => file)].flatMap(([file, uses]) => {
		const stat = statOf(workspace, file);
		if (uses.some(({ step }) => step.state === "done") || !stat?.isFile()) return [];
		if (Math.floor(stat.mtimeMs) <= writtenAt) return [];
		const step = uses[0]?.step.number;
		return [
			{ kind: "changed", step, path: file, message: `${file} (step ${step}) changed after the plan was written.` },
		];
	});
}

/** Only the files that are named but missing. Quick: it needs no index. */
export function findMistakenPaths(workspace: Workspace, plan: Plan): Promise<Finding[]> {
	return missingFiles(workspace, namedFiles(workspace, plan));
}

/** `writtenAt` is in milliseconds since the epoch; without it, no file counts as changed. Done steps have no findings. */
export async function groundPlan(workspace: Workspace, plan: Plan, writtenAt = Infinity): Promise<Finding[]> {
	const named = namedFiles(workspace, plan);
	return [
		...(await missingFiles(workspace, named)),
		...changedFiles(workspace, named, writtenAt),
		...uncheckedSteps(plan),
		...(await unmentionedFiles(workspace, plan, named)),
	];
}
