// The doubts about a step whose checks pass, and about a plan whose final checks do.
import { globSync, statSync } from "node:fs";
import path from "node:path";
import { type Change, joinChanges } from "../../checkout/changes.ts";
import type { CheckResult } from "../../checkout/check-result.ts";
import type { StepFile } from "../../plan/fields.ts";
import { isTestMaterial, kindOf } from "../../project/kinds.ts";
import { names } from "../drift.ts";
import { changesOf, type Execution, planOf, type RunStep, recordOf } from "../execution.ts";
import type { Work } from "../execution-events.ts";
import { type Doubt, type DoubtedLine, type Edit, someOf } from "./doubt.ts";
import type { Evidence } from "./evidence.ts";
import { mayConfigure } from "./roles.ts";
import { endOf, findWeakenedCheck, type Passing, quoted, testsRun } from "./weakened-check.ts";
import { findWeakenedTests } from "./weakened-tests.ts";

/** A name such as `migrations/<time>_add.sql`, which only describes a file. */
const PLACEHOLDER = /[<>$…]|\.\.\.(?!\w)|\b(?:X{3,}|N{3,}|YYYY)/;

const isSource = (file: string): boolean => kindOf(file) === "source" && !isTestMaterial(file) && !mayConfigure(file);

function missingFiles({ root }: Evidence, step: RunStep): Doubt[] {
	const exists = ({ path: name }: StepFile): boolean =>
		!!statSync(path.resolve(root, name), { throwIfNoEntry: false }) ||
		(/[*?{]/.test(name) && globSync(name, { cwd: root }).length > 0);
	return step.files
		.filter((file) => file.isNew && !PLACEHOLDER.test(file.path) && !exists(file))
		.map(({ path: subject }) => ({
			kind: "missing-file",
			message: `The plan marks ${subject} as new, and there is no such file.`,
			subject,
		}));
}

/** Whether a file that the step names has changed where no checkpoint sees it. */
async function hasUnseenChange(evidence: Evidence, execution: Execution, step: RunStep): Promise<boolean> {
	if (!evidence.isInGit && !step.files.length) return execution.hasRunTools;
	const since = recordOf(execution, step.id).startedAt ?? execution.startedAt ?? 0;
	for (const { path: name } of step.files) {
		const changedAt = statSync(path.resolve(evidence.root, name), { throwIfNoEntry: false })?.ctimeMs;
		if (!evidence.isInGit && (changedAt ?? Infinity) >= since && execution.hasRunTools) return true;
		if (changedAt && changedAt >= since && (await evidence.isIgnored(name))) return true;
		// A person may have edited it in the worktree. It goes into the step's commit either way.
		if (execution.checkout === "private" && (await evidence.isUncommitted(name))) return true;
	}
	return false;
}

/** Whether the agent wrote the step's files early, during steps that do not name them. */
function wasDoneAhead(evidence: Evidence, execution: Execution, step: RunStep): boolean {
	const { steps } = planOf(execution);
	return execution.finished.some((work) =>
		work.changes.some((change) => {
			const name = evidence.nameOf(change.path);
			return names(step, name) && !steps.some((other) => work.steps.includes(other.id) && names(other, name));
		}),
	);
}

async function nothingChanged(evidence: Evidence, execution: Execution, step: RunStep, work: Work): Promise<Doubt[]> {
	const changed = work.changes.map((change) => evidence.nameOf(change.path));
	const isProven = !!recordOf(execution, step.id).before?.some(({ passed }) => !passed);
	const files = step.files.map((file) => file.path);
	const hasOwnChange = isProven || !files.length ? changed.length > 0 : changed.some((name) => names(step, name));
	if (hasOwnChange || files.some((file) => PLACEHOLDER.test(file) && changed.length)) return [];
	if (wasDoneAhead(evidence, execution, step) || (await hasUnseenChange(evidence, execution, step))) return [];

	const what = changed.length
		? `None of the step's files changed: ${someOf(files)}.`
		: "Nothing changed for this step.";
	const before = recordOf(execution, step.id).before?.length && !isProven ? " Its check passed before it began." : "";
	return [{ kind: "nothing-changed", message: what + before }];
}

interface Subject {
	changes: Change[];
	checks: Passing[];
	step?: RunStep;
	followsSource?: boolean;
}

async function doubtsOnChanges(
	evidence: Evidence,
	{ changes, checks, step, followsSource }: Subject,
): Promise<Doubt[]> {
	const edits = await evidence.suspectEdits(changes, checks);
	const wereFailing = checks.some(({ before }) => before?.tests?.failed);
	const doubts = findWeakenedTests(edits, wereFailing);
	const hasWeakenedTests = doubts.length > 0;

	for (const check of checks) {
		const found = await findWeakenedCheck(check, {
			edits,
			isNamed: (file) => !!step && names(step, evidence.nameOf(file)),
			namesNoSource: !!step?.files.length && !step.files.some((file) => isSource(file.path) || /[/*]$/.test(file.path)),
			followsSource: !!followsSource,
			// There is no need to prove what the weakened tests have shown.
			passesWithout: async (command, paths) => !hasWeakenedTests && evidence.passesWithout(command, changes, paths),
		});
		doubts.push(...found.filter((doubt) => !isSaidAlready(doubt, doubts)));
	}
	return doubts;
}

/** That a check passes through its changed tests adds nothing to a doubt that quotes those changes. */
function isSaidAlready({ kind, lines = [] }: Doubt, others: Doubt[]): boolean {
	const quotedFiles = new Set(others.flatMap((doubt) => doubt.lines ?? []).map((line) => line.path));
	return kind === "check-weakened" && lines.length > 0 && lines.every((line) => quotedFiles.has(line.path));
}

const resultOf = (results: CheckResult[] | undefined, { command }: CheckResult): CheckResult | undefined =>
	results?.find((each) => each.command === command);

/** `work` is what the step would be filed with. `mayBeUnchanged`: a person has mended what was in its way. */
export async function doubtsOnStep(
	evidence: Evidence,
	execution: Execution,
	step: RunStep,
	{ work, results, mayBeUnchanged }: { work: Work; results: CheckResult[]; mayBeUnchanged: boolean },
): Promise<Doubt[]> {
	const { before, failed } = recordOf(execution, step.id);
	const checks = await Promise.all(
		results.map((result) => evidence.describe(result, resultOf(before, result), failed)),
	);
	const earlier = execution.finished.filter(({ steps }) => !steps.includes(step.id)).flatMap(({ changes }) => changes);
	const followsSource = earlier.some((change) => isSource(change.path));

	const doubts = [
		...(mayBeUnchanged ? [] : await nothingChanged(evidence, execution, step, work)),
		...missingFiles(evidence, step),
		...(await doubtsOnChanges(evidence, { changes: work.changes, checks, step, followsSource })),
	];
	// Steps that were claimed together share their changes.
	const shared = work.steps.flatMap((id) => (id === step.id ? [] : (recordOf(execution, id).doubts ?? [])));
	return doubts.filter(({ lines, message }) => !lines?.length || !shared.some((doubt) => doubt.message === message));
}

function isStillSo({ path: file, sign, text }: DoubtedLine, edits: Edit[]): boolean {
	const edit = edits.find((each) => each.path === file);
	if (!edit) return false;
	const [before = 0, after = 0] = [edit.before, edit.after].map((side) => side.split(text.trim()).length - 1);
	return sign === "+" ? after > before : after === 0 || after < before;
}

/** The step's doubts that later work has not mended. */
async function standingDoubts(evidence: Evidence, execution: Execution, step: RunStep, results: CheckResult[]) {
	const { finished, unfinished } = execution;
	const later = finished.slice(finished.findLastIndex(({ steps }) => steps.includes(step.id)) + 1);
	const changedLater = new Set(joinChanges(changesOf(later), unfinished).map((change) => change.path));

	const standing: Doubt[] = [];
	for (const doubt of recordOf(execution, step.id).doubts ?? []) {
		const { kind, subject, lines = [] } = doubt;
		const files = new Set(lines.map((line) => line.path));
		const tests = results.find(({ command }) => command === subject)?.tests;

		let isMended = false;
		if (kind === "missing-file") {
			isMended = !missingFiles(evidence, step).some((each) => each.subject === subject);
		} else if (!files.size) {
			isMended = kind !== "nothing-changed" && testsRun(tests) > 0 && tests?.failed === 0 && tests.skipped === 0;
		} else if ([...files].some((file) => changedLater.has(file))) {
			const changes = joinChanges(changesOf(finished), unfinished).filter((change) => files.has(change.path));
			const edits = await evidence.editsOf(changes);
			isMended = !lines.some((line) => isStillSo(line, edits));
		}
		if (!isMended) standing.push(doubt);
	}
	return standing;
}

/**
 * `doubts` are about the work that followed the last step, and about the final tree. `standing` has, for each step with
 * doubts, those that are left.
 */
export async function doubtsOnPlan(
	evidence: Evidence,
	execution: Execution,
	results: CheckResult[],
): Promise<{ doubts: Doubt[]; standing: Record<string, Doubt[]> }> {
	const { steps } = planOf(execution);
	const standing: Record<string, Doubt[]> = {};
	for (const step of steps.filter(({ id }) => recordOf(execution, id).doubts?.length))
		standing[step.id] = await standingDoubts(evidence, execution, step, results);

	const records = steps.map(({ id }) => recordOf(execution, id));
	const earlier = [...execution.verification.failed, ...records.flatMap((record) => record.results).reverse()];
	const passed = results.filter((result) => result.passed);
	const checks = await Promise.all(passed.map((result) => evidence.describe(result, resultOf(earlier, result))));
	const afterSteps = changesOf(execution.finished.filter((work) => !work.steps.length));

	// A step may move or delete what an earlier one made. A person's tick needs no file, unless a branch is to have it.
	const lastNamedBy = new Map(steps.flatMap((step) => step.files.map((file) => [file.path, step.id])));
	const gone = steps
		.filter(({ id }) => recordOf(execution, id).proof !== "hand" || execution.checkout === "private")
		.flatMap((step) => missingFiles(evidence, step).filter(({ subject = "" }) => lastNamedBy.get(subject) === step.id));
	const failing = results
		.filter((result) => !result.passed)
		.map((result): Doubt => {
			const message = `${quoted(result.command)} fails (${result.outcome}), and its step was ticked by hand.`;
			return { kind: "failing-tick", message, subject: result.command, output: endOf(result) };
		});

	const known = Object.values(standing).flat();
	const isNews = ({ kind, subject, lines }: Doubt): boolean =>
		!!lines?.length || !known.some((doubt) => doubt.kind === kind && doubt.subject === subject);
	const onChanges = await doubtsOnChanges(evidence, { changes: joinChanges(afterSteps, execution.unfinished), checks });
	return { doubts: [...onChanges, ...gone, ...failing].filter(isNews), standing };
}
