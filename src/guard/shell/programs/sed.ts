// Reads a sed script command by command. Whatever it cannot follow to the end is unknown.
import { flagValues, type Options } from "../options.ts";
import type { Rule } from "../rules.ts";
import { unknown, unsure, type Verdict, write } from "../verdict.ts";

const BRACKET = String.raw`\[(?:\^|(?!\^))(?:\]|(?!\]))(?:\[:\w+:\]|(?!\[[:.=])[^\]\n])*\]`;
/** A regular expression up to the delimiter that the named group holds; in brackets the delimiter is plain. */
const pattern = (group: string): string => String.raw`(?:\\.|${BRACKET}|(?!\k<${group}>)[^\\[\n])*\k<${group}>`;
const text = (group: string): string => String.raw`(?:\\[^]|(?!\k<${group}>)[^\\\n])*\k<${group}>`;
const DELIMITER = "[/|#,:;@!%~_=+]";

const ADDRESS = new RegExp(String.raw`[\s\d$,~+!;{}]+|(?:(?=/)|\\)(?<d>${DELIMITER})${pattern("d")}[IM]*`, "y");
const HARMLESS = new RegExp(
	[
		String.raw`s(?<s>${DELIMITER})${pattern("s")}${text("s")}[gpiImM\d \t]*(?=[;\n}#w]|$)`,
		`y(?<y>${DELIMITER})${text("y")}${text("y")}`,
		String.raw`[:btT] *\w*(?=[;\n]|$| *})`,
		// Text to insert runs to the end of its line, or on past a backslash.
		String.raw`[aic](?:\\\n)?(?:[^\\\n]|\\[\w ])*(?=\n|$)`,
		"#[^\n]*",
		"[pPdDnNgGhHxlqQzF=]",
	].join("|"),
	"y",
);

function judgeScript(script: string): Verdict | undefined {
	let at = 0;
	const skips = (token: RegExp): boolean => {
		token.lastIndex = at;
		const found = token.test(script);
		if (found) at = token.lastIndex;
		return found;
	};
	while (at < script.length) {
		if (skips(ADDRESS) || skips(HARMLESS)) continue;
		if (/[wW]/.test(script.charAt(at))) return write("writes a file with sed's w command");
		return unknown("has a sed script that runs a command, opens a file, or could not be followed");
	}
	return undefined;
}

function check(options: Options): Verdict | undefined {
	const given = flagValues(options, "-e --expression");
	// To the sed of BSD, an operand before -e is the script.
	const scripts = given.length > 0 && !options.permuted ? given : [...options.operands.slice(0, 1), ...given];
	const open = scripts.find(({ value }) => value === undefined);
	return open ? unsure(open) : judgeScript(scripts.map(({ value }) => value).join("\n"));
}

export const SED: Rule = {
	values: "-e --expression",
	switches: "-n -E -r -s -u -z --quiet --silent --regexp-extended --separate --null-data --posix --sandbox",
	writes: "-i -I --in-place",
	closed: true,
	check,
};
