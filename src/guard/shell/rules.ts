// The form of a row in the table of programs, and how a row judges arguments.
import { findFlag, type Options, parseOptions, type Syntax, setOf } from "./options.ts";
import { READ, READ_OUTSIDE, unfamiliar, unknown, unsure, type Verdict, worst, write } from "./verdict.ts";
import { type Arg, isInScratch } from "./words.ts";

export type Judge = (args: Arg[]) => Verdict;

/** Each key is a space-separated list of names. A verdict holds whatever the arguments are. */
export type Table = Record<string, Rule | Judge | Verdict>;

/** A program that reads, unless its arguments say otherwise. Lists are separated by spaces. */
export interface Rule extends Syntax {
	/** Flags that make it write, run another program, or go on for ever. */
	writes?: string;
	runs?: string;
	waits?: string;
	/** Any flag that is not in `values` or `switches` makes it unknown. */
	closed?: boolean;
	/** It writes unless it has one of these flags. */
	needs?: string;
	/** Operands beyond this many are things to write. */
	operands?: number;
	/** It needs the network or the process table. */
	outside?: boolean;
	check?: (options: Options) => Verdict | undefined;
	/** The first operand picks a row of this table; "-" is the row for no operand. */
	subcommands?: Table;
}

export const CHANGES = write("changes files or state");

/** Long flags may be abbreviated, so `--out` counts as `--output`. */
function matchFlag({ flags }: Options, list?: string): string | undefined {
	if (!list) return undefined;
	const names = setOf(list);
	const abbreviates = (name: string): boolean => name.length > 2 && [...names].some((full) => full.startsWith(name));
	return flags.find(({ name, listed }) => names.has(name) || (!listed && abbreviates(name)))?.name;
}

function judgeFlags(rule: Rule, options: Options): Verdict | undefined {
	const writing = matchFlag(options, rule.writes);
	if (writing) return write(`writes with ${writing}`);
	const waiting = matchFlag(options, rule.waits);
	if (waiting) return write(`would never end with ${waiting}`);
	const running = matchFlag(options, rule.runs);
	if (running) return unknown(`can run something else with ${running}`);
	const stray = rule.closed && options.flags.find(({ listed }) => !listed);
	return stray ? unfamiliar(stray.name) : options.unsure && unsure(options.unsure);
}

function judgeOperands({ needs, operands: most = Infinity }: Rule, options: Options): Verdict | undefined {
	if (needs && !findFlag(options, needs)) return write(`writes unless it is given ${[...setOf(needs)][0]}`);
	const extra = options.operands[most];
	if (extra) return isInScratch(extra) ? unsure(extra) : write(`would write to or create ${extra.text}`);
	if (needs && options.permuted) return unknown("has a flag after an operand, where it may not count");
	const spread = most < Infinity && options.operands.find(({ many }) => many);
	return spread ? unsure(spread) : undefined;
}

export function compileRule(rule: Rule): Judge {
	const subcommands = rule.subcommands && compileTable(rule.subcommands);
	const syntax = subcommands ? { ...rule, ordered: true } : rule;
	const descend = ([first, ...rest]: Arg[]): Verdict | undefined =>
		subcommands &&
		(subcommands.get(first ? (first.value ?? "") : "-")?.(rest) ?? unknown("is not a subcommand known to only read"));
	return (args) => {
		const options = parseOptions(args, syntax);
		return worst(rule.outside ? READ_OUTSIDE : READ, [
			rule.check?.(options),
			judgeFlags(rule, options),
			judgeOperands(rule, options),
			descend(options.operands),
		]);
	};
}

export function compileTable(...tables: Table[]): Map<string, Judge> {
	return new Map(
		tables.flatMap(Object.entries<Table[string]>).flatMap(([names, row]) => {
			const judge = typeof row === "function" ? row : "effect" in row ? () => row : compileRule(row);
			return [...setOf(names)].map((name) => [name, judge] as const);
		}),
	);
}
