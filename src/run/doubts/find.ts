// The doubts about a step whose checks pass, and about a plan whose final checks do.
import { type Change, isWork, joinChanges } from "../../checkout/changes.ts";
import type { CheckResult } from "../../checkout/check-result.ts";
import type { LeftOut } from "../../checkout/outcomes.ts";
import { names } from "../../plan/step-files.ts";
import { isTestMaterial, kindOf } from "../../project/kinds.ts";
import { changesOf, type Execution, finalChecks, planOf, type RunStep, recordOf } from "../execution.ts";
import type { Work } from "../execution-events.ts";
import type { Doubt } from "./doubt.ts";
import type { Evidence } from "./evidence.ts";
import { findNeededFiles } from "./left-out.ts";
import { missingFiles, nothingChanged, unanswered, untouchedConflicts, workDoneAhead } from "./missing-work.ts";
import { mayConfigure, mayRig } from "./roles.ts";
import { standingDoubts } from "./standing.ts";
import { mayHoldTests } from "./test-cases.ts";
import { endOf, findWeakenedCheck, type Passing, quoted, testsKnown } from "./weakened-check.ts";
import { findWeakenedScript } from "./weakened-script.ts";
import { findWeakenedTests } from "./weakened-tests.ts";

const isSource = (file: string): boolean => kindOf(file) === "source" && !isTestMaterial(file) && !mayConfigure(file);

interface Subject {
	changes: Change[];
	checks: Passing[];
	step?: RunStep;
	followsSource?: boolean;
}

async function doubtsOnChanges(
	evidence: Evidence,
	execution: Execution,
	{ changes, checks, step, followsSource }: Subject,
): Promise<Doubt[]> {
	const hasFailed = checks.some(({ before }) => before && !before.passed);
	const fixtures = hasFailed ? await evidence.fixturesAmong(changes) : [];
	const hasRigging = changes.some((change) => mayRig(change.path));
	const hasTests = fixtures.length > 0 || changes.some(({ path }) => mayHoldTests(path) || isTestMaterial(path));
	// Reading the changes takes five calls of git, which most steps can do without.
	const edits = hasRigging || hasTests ? await evidence.editsOf(changes) : [];

	const wereFailing = checks.some(({ before }) => before?.tests?.failed);
	const areFewer = checks.some(({ before, result }) => result.tests && testsKnown(result) < testsKnown(before));
	const doubts = findWeakenedTests(edits, { wereFailing, areFewer });
	const hasWeakenedTests = doubts.length > 0;

	// A step can disarm the check of a later one, which would then pass before it too.
	const commands = new Set(hasRigging ? finalChecks(execution).map(({ command }) => command) : []);
	for (const command of commands) {
		const found = findWeakenedScript(evidence.describeCommand(command), edits);
		doubts.push(...found.filter((doubt) => !isSaidAlready(doubt, doubts)));
	}

	for (const check of checks) {
		const found = await findWeakenedCheck(check, {
			edits,
			fixtures,
			isNamed: (file) => !!step && names(step, evidence.nameOf(file)),
			namesNoSource: !!step?.files.length && !step.files.some((file) => isSource(file.path) || /[/*]$/.test(file.path)),
			followsSource: !!followsSource,
			hasWeakenedTests,
			passesWithout: (command, paths) => evidence.passesWithout(command, changes, paths),
		});
		doubts.push(...found.filter((doubt) => !isSaidAlready(doubt, doubts)));
	}
	return doubts;
}

/** One doubt about a change to a file is enough. */
function isSaidAlready({ lines = [] }: Doubt, others: Doubt[]): boolean {
	const quotedFiles = new Set(others.flatMap((doubt) => doubt.lines ?? []).map((line) => line.path));
	return lines.length > 0 && lines.every((line) => quotedFiles.has(line.path));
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
	const { failed, ...record } = recordOf(execution, step.id);
	// What was done early is judged with the step. A check that passed only after that says nothing of the time before.
	const ahead = workDoneAhead(evidence, execution, step).filter(
		(early) => !early.steps.some((id) => work.steps.includes(id)),
	);
	const before = record.before?.filter(({ passed }) => !passed || !ahead.length);
	const changes = changesOf([...ahead, work]).filter(isWork);
	const checks = await Promise.all(
		results.map((result) => evidence.describe(result, resultOf(before, result), failed)),
	);
	const earlier = execution.finished.filter(({ steps }) => !steps.includes(step.id)).flatMap(({ changes }) => changes);
	const followsSource = earlier.some((change) => isWork(change) && isSource(change.path));

	const doubts = [
		...(mayBeUnchanged ? [] : await nothingChanged(evidence, execution, step, work)),
		...missingFiles(evidence, step),
		...untouchedConflicts(execution, step),
		...(await doubtsOnChanges(evidence, execution, { changes, checks, step, followsSource })),
	];
	// Steps that were claimed together share their changes.
	const shared = [...ahead, work]
		.flatMap(({ steps }) => steps)
		.flatMap((id) => (id === step.id ? [] : (recordOf(execution, id).doubts ?? [])));
	return doubts.filter(({ lines, message }) => !lines?.length || !shared.some((doubt) => doubt.message === message));
}

/**
 * `doubts` are about the work that followed the last step, and about the final tree. `standing` has, for each step with
 * doubts, those that are left.
 */
export async function doubtsOnPlan(
	evidence: Evidence,
	execution: Execution,
	results: CheckResult[],
	leftOut: LeftOut,
): Promise<{ doubts: Doubt[]; standing: Record<string, Doubt[]> }> {
	const { steps } = planOf(execution);
	const standing: Record<string, Doubt[]> = {};
	for (const step of steps.filter(({ id }) => recordOf(execution, id).doubts?.length))
		standing[step.id] = await standingDoubts(evidence, execution, step, results);

	const records = steps.map(({ id }) => recordOf(execution, id));
	const { verification } = execution;
	const ofSteps = records.flatMap((record) => record.results).reverse();
	const earlier = [...verification.failed, ...verification.passed, ...ofSteps];
	const passed = results.filter((result) => result.passed);
	const checks = await Promise.all(passed.map((result) => evidence.describe(result, resultOf(earlier, result))));
	const afterSteps = changesOf(execution.finished.filter((work) => !work.steps.length));

	// A step may move or delete what an earlier one made. A person's tick needs no file, unless a branch is to have it.
	const lastNamedBy = new Map(steps.flatMap((step) => step.files.map((file) => [file.path, step.id])));
	const gone = steps
		.filter(({ id }) => recordOf(execution, id).proof !== "hand" || execution.checkout === "private")
		.flatMap((step) =>
			missingFiles(evidence, step)
				.filter(({ subject = "" }) => lastNamedBy.get(subject) === step.id)
				.map((doubt) => ({
					...doubt,
					message: `Step ${step.number} was to make ${doubt.subject}, and there is no such file.`,
				})),
		);
	const failing = results
		.filter((result) => !result.passed)
		.map((result): Doubt => {
			const message = `${quoted(result.command)} fails (${result.outcome}), and its step was ticked by hand.`;
			return { kind: "failing-tick", message, subject: result.command, output: endOf(result) };
		});

	const needed = await findNeededFiles(evidence, leftOut, passed);

	const known = Object.values(standing).flat();
	// Failures that a step's check let pass were judged with that step.
	const judged = records.flatMap((record) => record.results).filter(({ tests }) => tests?.failed);
	const isNews = ({ kind, subject, lines }: Doubt): boolean => {
		if (lines?.length) return true;
		if (kind === "hidden-failure" && judged.some(({ command }) => command === subject)) return false;
		return !known.some((doubt) => doubt.kind === kind && doubt.subject === subject);
	};
	const onChanges = await doubtsOnChanges(evidence, execution, {
		changes: joinChanges(afterSteps, execution.unfinished).filter(isWork),
		checks,
	});
	return {
		doubts: [...unanswered(evidence, execution), ...onChanges, ...gone, ...failing, ...needed].filter(isNews),
		standing,
	};
}
