// Looks through an awk program, outside its strings and patterns, for redirected output and for commands.
import type { Options } from "../options.ts";
import type { Rule } from "../rules.ts";
import { unknown, unsure, type Verdict, write } from "../verdict.ts";

const TOKEN = /[ \t]+|\\\n|#[^\n]*|"(?:\\.|[^"\\\n])*"|[A-Za-z_]\w*|[\d.]+|\|\||&&|\+\+|--|[^"]/y;
/** Awks disagree on whether a slash in brackets ends a pattern, so only `[^/]` and the like get through. */
const PATTERN = /\/(?:\\.|\[(?:\[:\w+:\]|\\.|[^[\]\\/\n])+(?<!\[\^)\]|\[\^?\/\]|[^/\\[\n])*\//y;
const KEYWORD = /^(print|printf|return|else|do|in|exit)$/;
const RUNS = unknown("has an awk program that runs a command, opens a file, or could not be followed");

/** Whether a slash after this token divides. Undefined where awks, or its meanings, differ. */
function divides(last: string, closedCondition: boolean): boolean | undefined {
	if (closedCondition || /^(\+\+|--|length|case|\$)$/.test(last)) return undefined;
	return /^([\w.")\]]|\/.)/.test(last) && !KEYWORD.test(last);
}

function judgeProgram(program: string): Verdict | undefined {
	const openers: string[] = [];
	let last = "";
	let closedCondition = false;
	/** How many brackets were open where the current `print` began. */
	let printDepth: number | undefined;
	for (let at = 0; at < program.length; ) {
		const isDivision: boolean | undefined = program[at] !== "/" || divides(last, closedCondition);
		const lexer: RegExp = isDivision ? TOKEN : PATTERN;
		lexer.lastIndex = at;
		const token: string | undefined = lexer.exec(program)?.[0];
		if (!token || isDivision === undefined || /system$|getline$|^(ARGV|SYMTAB|\||@)$/.test(token)) return RUNS;
		at += token.length;
		if (/^[ \t\\#]/.test(token)) continue;
		if (token === ">" && printDepth === openers.length) {
			if (!/^\s*"\/dev\/std(err|out)"\s*(;|}|$)/.test(program.slice(at)))
				return write("redirects awk's output to a file");
		} else if (/^printf?$/.test(token)) printDepth = openers.length;
		else if (token === ";" || token === "}" || (token === "\n" && /^[\w")\]]/.test(last) && openers.length === 0))
			printDepth = undefined;
		if (token === "(" || token === "[") openers.push(last);
		closedCondition = (token === ")" || token === "]") && /^(if|while|for)$/.test(openers.pop() ?? "");
		last = token;
	}
	return undefined;
}

function check({ operands: [program] }: Options): Verdict | undefined {
	if (!program) return undefined;
	return program.value === undefined ? unsure(program) : judgeProgram(program.value);
}

export const AWK: Rule = { values: "-F -v", writes: "-i -o -p -d", closed: true, ordered: true, check };
