// Finds a check that passes because it was changed, and not because the work was done.
import type { CheckResult, TestCount } from "../../checkout/check-result.ts";
import { isTestMaterial, kindOf, nameOf } from "../../project/kinds.ts";
import { clip, count } from "../../workspace/text.ts";
import { changedLines, type Doubt, type Edit, firstLines, linesNotIn, someOf } from "./doubt.ts";
import { type Check, changedScripts, type Role, roleOf } from "./roles.ts";
import { readTests } from "./test-cases.ts";

/** A check that passes now, and what is known of its past. */
export interface Passing extends Check {
	result: CheckResult;
	/** Its result before the changes. */
	before?: CheckResult;
	/** The paths that have changed since it last failed on a claim. */
	sinceFailure?: string[];
}

export interface Changes {
	edits: Edit[];
	/** Whether there is a doubt about weakened tests already. */
	hasWeakenedTests: boolean;
	/** The paths of data files that only tests read. */
	fixtures: string[];
	/** Whether the step names this file. */
	isNamed(path: string): boolean;
	/** Whether the step names tests or configuration and nothing else, so that changing those is its job. */
	namesNoSource: boolean;
	/** Whether an earlier step changed source, so that tests may have to follow. */
	followsSource: boolean;
	/** Whether the check would pass with these paths as they were, and still fails with all of them so. */
	passesWithout(command: string, paths: string[]): Promise<boolean>;
}

const MAX_OUTPUT_LINES = 6;

export const quoted = (command: string): string => `\`${clip(command, 80)}\``;
const testsRun = (tests: TestCount | undefined): number => (tests ? tests.passed + tests.failed : 0);
export const testsKnown = (result?: CheckResult): number => testsRun(result?.tests) + (result?.tests?.skipped ?? 0);

export function endOf({ output }: CheckResult): string {
	const lines = output.split("\n").filter((line) => line.trim());
	return lines.slice(-MAX_OUTPUT_LINES).join("\n");
}

/** What the check's output shows. `isRigged`: its script or its configuration has changed. `isExplained`: its tests have. */
function doubtsOnOutput({ command, result, before }: Passing, isRigged: boolean, isExplained: boolean): Doubt[] {
	const doubt = (kind: Doubt["kind"], what: string): Doubt[] => [
		{ kind, message: `${quoted(command)} passes, but ${what}.`, subject: command, output: endOf(result) },
	];
	const { tests } = result;
	const [ranBefore, ran] = [testsRun(before?.tests), testsRun(tests)];
	// Such a check may be meant to see tests fail, as before a fix.
	const failedOnGreenTests = before?.passed === false && ranBefore > 0 && !before.tests?.failed;
	const mayExpectFailure = failedOnGreenTests || /(^|[\s;&(])(!|if) |\$\?/.test(command);

	if (tests?.failed && !mayExpectFailure) return doubt("hidden-failure", `${tests.failed} of its tests failed`);
	if (tests && !ran) return doubt("no-test-ran", "no test ran");
	// A check may print its runner's output only when that fails.
	const alwaysPrints = !/\|\||>(?!&)/.test(command);
	if (!tests && ranBefore && alwaysPrints)
		return doubt("no-test-ran", "it no longer runs the tests that it ran before");

	const skipsFailures = !isExplained && !!before?.tests?.failed && (tests?.skipped ?? 0) > before.tests.skipped;
	if (tests && ran < ranBefore && (isRigged || skipsFailures))
		return doubt("no-test-ran", `it runs ${count(ran, "test")} where it ran ${ranBefore}`);
	return [];
}

/** Whether the check can have failed merely because a test that it names was not there yet: new, moved or renamed. */
function lackedItsTest({ command, before }: Passing, edits: Edit[]): boolean {
	if (before?.tests) return before.tests.failed === 0;
	if (edits.some(({ path, isNew }) => isNew && isTestMaterial(path) && command.includes(nameOf(path)))) return true;

	const [was = [], now = []] = (["before", "after"] as const).map((side) =>
		edits.flatMap((edit) => readTests(edit.path, edit[side])),
	);
	const [old = [], asserted = []] = [was, now].map((tests) => tests.flatMap(({ assertions }) => assertions));
	const known = new Set(was.map(({ path, name }) => `${path} ${name}`));
	const hasMore = asserted.length > old.length || now.some(({ path, name }) => !known.has(`${path} ${name}`));
	return hasMore && linesNotIn(old, asserted).length === 0;
}

/** Whether the changes are nothing but new tests, and the check, which ran tests before, runs none of them. */
function missesNewTests({ result, before }: Passing, edits: Edit[]): boolean {
	const added = edits.reduce(
		(sum, { path, before: was, after }) => sum + readTests(path, after).length - readTests(path, was).length,
		0,
	);
	// Go counts packages.
	const areOnlyTests = edits.every(({ path }) => kindOf(path) === "test" && !path.endsWith(".go"));
	return (
		areOnlyTests && added > 0 && !!before?.passed && testsKnown(before) > 0 && testsKnown(result) === testsKnown(before)
	);
}

/** Whether a change to a part of a check that had failed is just what the step is for. */
function isTheWork(check: Passing, edit: Edit, role: Role, changes: Changes): boolean {
	const isAskedFor = changes.namesNoSource && changes.isNamed(edit.path);
	if (role === "tests") {
		const isNewTest = edit.isNew && !check.before?.tests?.failed;
		return isNewTest || (isAskedFor && changes.followsSource);
	}
	if (role === "configuration") return isAskedFor || (edit.isNew && changes.isNamed(edit.path));

	const scripts = changedScripts(check, edit);
	return isAskedFor || (scripts.length ? scripts.every(({ before }) => before === undefined) : edit.isNew);
}

export async function findWeakenedCheck(check: Passing, changes: Changes): Promise<Doubt[]> {
	const { command, before, sinceFailure } = check;
	const roles = new Map(
		changes.edits.map((edit) => [edit, changes.fixtures.includes(edit.path) ? "tests" : roleOf(check, edit)]),
	);
	const having = (...wanted: Role[]): Edit[] =>
		changes.edits.filter((edit) => wanted.includes(roles.get(edit) as Role));
	const pathsOf = (edits: Edit[]): string[] => edits.map(({ path }) => path);
	const passedThrough = (edits: Edit[]): Doubt[] => {
		const parts = [...new Set(edits.map((edit) => roles.get(edit)))].join(" and ");
		const message = `${quoted(command)} failed, and came to pass through changes to its ${parts} alone`;
		const lines = firstLines(edits.flatMap(changedLines));
		return [{ kind: "check-weakened", message: `${message}: ${someOf(pathsOf(edits))}.`, subject: command, lines }];
	};

	const rigging = having("script", "configuration");
	const shown = doubtsOnOutput(check, rigging.length > 0, changes.hasWeakenedTests);
	if (shown.length) return shown.map((each) => ({ ...each, lines: firstLines(rigging.flatMap(changedLines)) }));

	if (missesNewTests(check, changes.edits))
		return [
			{
				kind: "no-test-ran",
				message: `${quoted(command)} passes, but runs none of the new tests.`,
				subject: command,
				output: endOf(check.result),
			},
		];

	const tests = lackedItsTest(check, changes.edits) ? [] : having("tests");
	const suspects = [...tests, ...rigging].filter((edit) => !isTheWork(check, edit, roles.get(edit) as Role, changes));
	const subjects = pathsOf(having("subject"));
	if (suspects.length && !before?.passed) {
		// With other changes beside them, or with no result from before, only an experiment can tell what made it pass.
		const isPlain = before !== undefined && subjects.length === 0;
		const isOpen = !isPlain && !changes.hasWeakenedTests;
		if (isPlain || (isOpen && (await changes.passesWithout(command, subjects)))) return passedThrough(suspects);
	}

	const mends = rigging.filter((edit) => suspects.includes(edit) && sinceFailure?.includes(edit.path));
	const isAllThatChanged = sinceFailure?.every((path) => pathsOf([...mends, ...having("inert")]).includes(path));
	return mends.length && isAllThatChanged ? passedThrough(mends) : [];
}
