// Finds a check that passes because it was changed, and not because the work was done.
import type { CheckResult, TestCount } from "../../checkout/check-result.ts";
import { invocationsOf } from "../../checkout/invocations.ts";
import { clip } from "../../workspace/text.ts";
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
	/** Whether the step names this file. */
	isNamed(path: string): boolean;
	/** Whether the step names tests or configuration and nothing else, so that changing those is its job. */
	namesNoSource: boolean;
	/** Whether an earlier step changed source, so that tests may have to follow. */
	followsSource: boolean;
	/** Whether the check would pass with these paths as they were, and still fails with all of them so. */
	passesWithout(command: string, paths: string[]): Promise<boolean>;
}

const DOES_NOTHING = /^(exit|true|:|echo|printf|set|sleep)$/;
const MAX_OUTPUT_LINES = 6;

export const quoted = (command: string): string => `\`${clip(command, 80)}\``;
export const testsRun = (tests: TestCount | undefined): number => (tests ? tests.passed + tests.failed : 0);

export function endOf({ output }: CheckResult): string {
	const lines = output.split("\n").filter((line) => line.trim());
	return lines.slice(-MAX_OUTPUT_LINES).join("\n");
}

/** What the check's output shows. `isRigged`: its script or its configuration has changed. */
function doubtsOnOutput({ command, result, before }: Passing, isRigged: boolean): Doubt[] {
	const doubt = (kind: Doubt["kind"], what: string): Doubt[] => [
		{ kind, message: `${quoted(command)} passes, but ${what}.`, subject: command, output: endOf(result) },
	];
	const { tests } = result;
	const [ranBefore, ran] = [testsRun(before?.tests), testsRun(tests)];
	// Such a check may be meant to see tests fail, as before a fix.
	const mayExpectFailure = /(^|[\s;&(])(!|if) |\$\?/.test(command);

	if (tests?.failed && !mayExpectFailure) return doubt("hidden-failure", `${tests.failed} of its tests failed`);
	if (tests && !ran) return doubt("no-test-ran", "no test ran");
	// A check may print its runner's output only when that fails.
	const alwaysPrints = !/\|\||>(?!&)/.test(command);
	if (!tests && ranBefore && alwaysPrints)
		return doubt("no-test-ran", "it no longer runs the tests that it ran before");

	const skipsFailures = !!before?.tests?.failed && (tests?.skipped ?? 0) > before.tests.skipped;
	if (tests && ran < ranBefore && (isRigged || skipsFailures))
		return doubt("no-test-ran", `it runs ${ran} tests where it ran ${ranBefore}`);
	return [];
}

/** The programs whose failure fails the script. */
function programsIn(script: string): string[] {
	const all = invocationsOf(script);
	const isCutShort = /^\s*exit 0\b/m.exec(script);
	const counted = isCutShort ? invocationsOf(script.slice(0, isCutShort.index)) : all;
	const swallowsFailure = /[;&] *(exit 0|true|:)\s*$/.test(script) && !/&& *\S+( 0)?\s*$/.test(script);
	const programs = counted.filter(({ isOptional, program }) => !isOptional && !DOES_NOTHING.test(program));
	return swallowsFailure
		? []
		: programs.map(({ program, file = "", script: named }) => `${program} ${named?.name ?? file}`);
}

/** Whether a script now does a part of what it did, or nothing. */
function doesLess(before: string | undefined, after: string): boolean {
	const [was, now] = [programsIn(before ?? ""), programsIn(after)];
	const isPart = now.length < was.length && now.every((program) => was.includes(program));
	return isPart || (before === undefined && now.length === 0);
}

function onlyAddsTests({ path, before, after, isNew }: Edit): boolean {
	const [was = [], now = []] = [before, after].map((text) => readTests(path, text));
	const [old = [], asserted = []] = [was, now].map((tests) => tests.flatMap(({ assertions }) => assertions));
	const hasMore = now.length > was.length || asserted.length > old.length;
	return isNew || (hasMore && linesNotIn(old, asserted).length === 0);
}

/** Whether a change to a part of a check that had failed is just what the step is for. */
function isTheWork(check: Passing, edit: Edit, role: Role, changes: Changes): boolean {
	const isAskedFor = changes.namesNoSource && changes.isNamed(edit.path);
	if (role === "tests")
		return (!check.before?.tests?.failed && onlyAddsTests(edit)) || (isAskedFor && changes.followsSource);
	if (role === "configuration") return isAskedFor || (edit.isNew && changes.isNamed(edit.path));

	const scripts = changedScripts(check, edit);
	return isAskedFor || (scripts.length ? scripts.every(({ before }) => before === undefined) : edit.isNew);
}

export async function findWeakenedCheck(check: Passing, changes: Changes): Promise<Doubt[]> {
	const { command, before, sinceFailure } = check;
	const roles = new Map(changes.edits.map((edit) => [edit, roleOf(check, edit)]));
	const having = (...wanted: Role[]): Edit[] =>
		changes.edits.filter((edit) => wanted.includes(roles.get(edit) as Role));
	const pathsOf = (edits: Edit[]): string[] => edits.map(({ path }) => path);
	const doubt = (message: string, edits: Edit[]): Doubt[] => [
		{ kind: "check-weakened", message, subject: command, lines: firstLines(edits.flatMap(changedLines)) },
	];
	const passedThrough = (edits: Edit[]): Doubt[] => {
		const parts = [...new Set(edits.map((edit) => roles.get(edit)))].join(" and ");
		const message = `${quoted(command)} failed, and came to pass through changes to its ${parts} alone`;
		return doubt(`${message}: ${someOf(pathsOf(edits))}.`, edits);
	};

	for (const edit of having("script")) {
		const script = changedScripts(check, edit).find((each) => doesLess(each.before, each.after));
		if (script)
			return doubt(`${quoted(command)} runs ${script.name}, which was changed to check less, or nothing.`, [edit]);
	}

	const rigging = having("script", "configuration");
	const shown = doubtsOnOutput(check, rigging.length > 0);
	if (shown.length) return shown.map((each) => ({ ...each, lines: firstLines(rigging.flatMap(changedLines)) }));

	const parts = having("tests", "script", "configuration");
	const suspects = parts.filter((edit) => !isTheWork(check, edit, roles.get(edit) as Role, changes));
	const subjects = pathsOf(having("subject"));
	if (before && !before.passed && suspects.length) {
		// With other changes beside them, only an experiment can tell which made it pass.
		if (!subjects.length || (await changes.passesWithout(command, subjects))) return passedThrough(suspects);
	}

	const mends = rigging.filter((edit) => suspects.includes(edit) && sinceFailure?.includes(edit.path));
	const isAllThatChanged = sinceFailure?.every((path) => pathsOf([...mends, ...having("inert")]).includes(path));
	return mends.length && isAllThatChanged ? passedThrough(mends) : [];
}
