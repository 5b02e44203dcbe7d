// Finds a script of a check that was changed to do less, or nothing: `exit 0`, `|| true`, or a command left out.
import { invocationsOf } from "../../checkout/invocations.ts";
import { changedLines, type Doubt, type Edit, firstLines } from "./doubt.ts";
import { type Check, changedScripts } from "./roles.ts";
import { quoted } from "./weakened-check.ts";

const DOES_NOTHING = /^(exit|true|:|echo|printf|set|sleep)$/;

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

export function findWeakenedScript(check: Check, edits: Edit[]): Doubt[] {
	return edits.flatMap((edit): Doubt[] => {
		const script = changedScripts(check, edit).find(({ before, after }) => doesLess(before, after));
		if (!script) return [];
		const message = `${quoted(check.command)} runs ${script.name}, which was changed to check less, or nothing.`;
		return [{ kind: "check-weakened", message, subject: check.command, lines: firstLines(changedLines(edit)) }];
	});
}
