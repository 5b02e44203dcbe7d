// Splits arguments into flags and operands as getopt would. A flag that is not listed may or may not take a value, so
// what follows it is never skipped as a value, and a `--` after it ends nothing.
import { type Arg, literal, mayBeFlag, opaque } from "./words.ts";

export interface Syntax {
	/** Flags that take a value, separated by spaces. */
	values?: string;
	/** Flags that take none, or only one joined with `=`. */
	switches?: string;
	/** Flags end at the first operand, as they do for a wrapper or before a subcommand. */
	ordered?: boolean;
}

export interface Flag {
	name: string;
	value?: Arg;
	listed: boolean;
}

export interface Options {
	flags: Flag[];
	operands: Arg[];
	/** The first argument that could turn out to be any flag. */
	unsure?: Arg;
	/** A flag follows an operand, where only some programs still take it as one. */
	permuted?: boolean;
}

const sets = new Map<string, Set<string>>();

/** The members of a space-separated list from the tables. */
export function setOf(list = ""): Set<string> {
	const set = sets.get(list) ?? new Set(list.split(/\s+/).filter(Boolean));
	sets.set(list, set);
	return set;
}

export function findFlag({ flags }: Options, names: string): Flag | undefined {
	return flags.find(({ name }) => setOf(names).has(name));
}

export function flagValues({ flags }: Options, names: string): Arg[] {
	return flags.flatMap(({ name, value }) => (value && setOf(names).has(name) ? [value] : []));
}

function tail(arg: Arg, from: number): Arg {
	return arg.value === undefined ? opaque(arg.text, arg.prefix.slice(from), arg.many) : literal(arg.value.slice(from));
}

function splitFlags(arg: Arg, { values, switches }: Syntax): Flag[] {
	const isListed = (name: string): boolean => setOf(values).has(name) || setOf(switches).has(name);
	const word = arg.prefix;
	if (word.startsWith("--") || isListed(word)) {
		const [name = word] = word.split("=", 1);
		return [{ name, listed: isListed(name), value: name === word ? undefined : tail(arg, name.length + 1) }];
	}
	const flags: Flag[] = [];
	for (let at = 1; at < word.length; at++) {
		const name = `-${word[at]}`;
		const takesRest = setOf(values).has(name) && at + 1 < word.length;
		flags.push({ name, listed: isListed(name), value: takesRest ? tail(arg, at + 1) : undefined });
		if (takesRest) break;
	}
	return flags;
}

export function parseOptions(args: Arg[], syntax: Syntax): Options {
	const options: Options = { flags: [], operands: [] };
	let inDoubt = false;
	for (let at = 0; at < args.length; at++) {
		const arg = args[at] as Arg;
		if (arg.value === "--" && !inDoubt) return { ...options, operands: options.operands.concat(args.slice(at + 1)) };
		const isFlag = arg.value === undefined ? /^--[\w-]+=/.test(arg.prefix) : /^-./s.test(arg.value);
		if (!isFlag) {
			if (mayBeFlag(arg)) options.unsure ??= arg;
			if (syntax.ordered) return { ...options, operands: args.slice(at) };
			options.operands.push(arg);
			inDoubt = false;
			continue;
		}
		options.permuted ||= options.operands.length > 0;
		const flags = splitFlags(arg, syntax);
		const last = flags.at(-1) as Flag;
		const next = args[at + 1];
		const mayBeValue: boolean = inDoubt;
		inDoubt = flags.some(({ listed, value }) => !listed && !value);
		for (const flag of flags) options.flags.push(flag);
		if (last.value || !next || !setOf(syntax.values).has(last.name)) continue;
		if ((inDoubt || mayBeValue) && /^(-|$)/.test(next.prefix)) {
			// It is either this flag's value or a flag of its own, so it is judged as both.
			last.value = next;
			inDoubt = true;
			continue;
		}
		if (next.many) options.unsure ??= next;
		last.value = next;
		inDoubt = false;
		at++;
	}
	return options;
}
