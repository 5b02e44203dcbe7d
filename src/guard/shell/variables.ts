// Variables can change what a harmless command does: through the environment, or as text that arithmetic evaluates.
import { flagValues, parseOptions, setOf } from "./options.ts";
import { type Finding, unknown } from "./verdict.ts";
import { type Arg, literal, opaque } from "./words.ts";

/** Names that bash itself reads or sets, and those that the guard exports. */
const SPECIAL =
	/^(_|BASH\w*|PS\d|\w*PATH|IFS|ENV|HOME|(OLD)?PWD|TMPDIR|SHELLOPTS|POSIXLY_CORRECT|\w+IGNORE|GLOBSORT|HIST\w+|OPT(ARG|IND)|S?RANDOM|SECONDS|REPLY|MAPFILE|FUNCNAME|DIRSTACK|TEXTDOMAIN\w*|(GIT|YARN|COREPACK|PYTHON|GROUNDWORK|PI_|npm_)\w*)$/;
const HARMLESS = `LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_NUMERIC LC_TIME TZ COLUMNS LINES TERM CI NO_COLOR FORCE_COLOR
	CLICOLOR CLICOLOR_FORCE GREP_COLORS NODE_ENV NODE_NO_WARNINGS`;
const NUMBER = /^(-?\d*|"?\$\(\([^()]*\)\)"?|\{\d+\.\.\d+\})$/;

/** Whether the name belongs to the command line alone. One that is inherited stays exported when it is assigned. */
export function isOwn(name: string): boolean {
	return /^[A-Za-z_]\w*$/.test(name) && !SPECIAL.test(name) && !(name in process.env);
}

function isHarmless(name: string, { value }: Arg): boolean {
	if (/^(GIT_|GH_)?PAGER$/.test(name)) return value === "cat" || value === "";
	return name === "GIT_OPTIONAL_LOCKS" ? value === "0" : setOf(HARMLESS).has(name);
}

/** Splits a `NAME=value` word. */
export function splitAssignment(arg: Arg): [name: string, value: Arg] {
	const [name = ""] = arg.prefix.split("=", 1);
	if (name === arg.prefix) return [arg.value ?? "", opaque(arg.text)];
	return [name, arg.value === undefined ? opaque(arg.text) : literal(arg.value.slice(name.length + 1))];
}

export const READ_SYNTAX = { values: "-a -d -n -N -t", switches: "-r", ordered: true };

/** The variables that a builtin sets through its plain arguments; "" for one whose name cannot be known. */
export function assignedBy(builtin: string, args: Arg[]): string[] {
	if (builtin !== "read" && builtin !== "export") return [];
	const options = parseOptions(args, builtin === "read" ? READ_SYNTAX : { ordered: true });
	return [...flagValues(options, "-a"), ...options.operands].map(({ value }) => value ?? "");
}

/** Every assignment in a command line, in no order, since loops and functions run them in any. */
export class Variables {
	readonly #bindings = new Map<string, Arg[][]>();
	readonly #counted = new Map<string, string>();
	readonly #findings: Finding[] = [];

	/** Notes a place where `name` is given one of `values`. */
	bind(part: string, name: string, values: Arg[], exported = false): void {
		const places = this.#bindings.get(name) ?? [];
		places.push(values);
		this.#bindings.set(name, places);
		if ((!exported && isOwn(name)) || values.every((value) => isHarmless(name, value))) return;
		this.#findings.push({ ...unknown(`sets ${name || "a variable"}, which can change what programs do`), part });
	}

	/** Notes an operand of arithmetic, where bash would run the substitution in a value such as `a[$(rm x)]`. */
	count(part: string, operand: string): void {
		if (!/^\s*(-?\d*|0x[\da-f]+|"?\$[?#]"?|"?\$\{#\w+(\[[@*]\])?\}"?)\s*$/i.test(operand))
			this.#counted.set(operand.replace(/^("?)\$(?:(\w+)|\{(\w+)\})\1$/, "$2$3"), part);
	}

	/** The names that are assigned in more than one place. */
	rebound(): Set<string> {
		const changing = [...this.#bindings].filter(([name, places]) => places.length > 1 || this.#counted.has(name));
		return new Set(changing.map(([name]) => name));
	}

	findings(): Finding[] {
		const isNumber = (name: string): boolean =>
			isOwn(name) && (this.#bindings.get(name) ?? []).flat().every(({ text }) => NUMBER.test(text));
		const doubts = [...this.#counted]
			.filter(([name]) => !isNumber(name))
			.map(([name, part]) => ({ ...unknown(`does arithmetic on ${name}, which may not be a number`), part }));
		return [...this.#findings, ...doubts];
	}
}
