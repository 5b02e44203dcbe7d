// Walks a command line's whole syntax tree, and lists every simple command in it with its wrappers peeled off.
import { type Assignment, type Command, type For, forEachChild, parse, type SyntaxNode, type Word } from "unbash";
import { judgeErrors, judgeRedirect, judgeSyntax } from "./syntax.ts";
import { assignedBy, isOwn, splitAssignment, Variables } from "./variables.ts";
import { type Finding, unknown, type Verdict, write } from "./verdict.ts";
import { type Arg, literal, opaque, readWord, spelled } from "./words.ts";
import { WRAPPERS } from "./wrappers.ts";

/** In nodes of the syntax tree; a substitution counts five, and a script in a string ten. */
const MAX_DEPTH = 100;

export interface SimpleCommand {
	/** The source text of the command, wrappers included. */
	part: string;
	/** The program's name without its folder. */
	name: string;
	args: Arg[];
	/** The wrappers that run it, outermost first. */
	via: string[];
}

export interface CommandLine {
	commands: SimpleCommand[];
	/** What there is to say against its syntax and its wrappers. */
	findings: Finding[];
	/** Every word that a program, a redirection or a variable is given. */
	words: Arg[];
}

export const changesFolder = ({ name }: SimpleCommand): boolean => /^(cd|pushd|popd)$/.test(name);

interface Scope {
	source: string;
	depth: number;
	via: string[];
	/** The variables and functions that are certain to be set here. */
	known: Map<string, Arg>;
	functions: Set<string>;
}

class Walk implements CommandLine {
	readonly commands: SimpleCommand[] = [];
	readonly findings: Finding[] = [];
	readonly words: Arg[] = [];
	readonly variables = new Variables();
	readonly reliedOn = new Set<string>();
	readonly #undashed: boolean;
	readonly #changing: Set<string>;
	#gaveUp = false;

	/** Nothing is assumed about the variables in `changing`. */
	constructor(source: string, undashed: boolean, changing = new Set<string>()) {
		this.#undashed = undashed;
		this.#changing = changing;
		this.#script(source, 0, []);
	}

	#note(part: string, verdict?: Verdict): void {
		if (verdict && verdict.effect !== "read") this.findings.push({ ...verdict, part });
	}

	/** Once any part is too deep, the walk ends. */
	#isTooDeep(part: string, depth: number): boolean {
		if (depth > MAX_DEPTH && !this.#gaveUp) {
			this.#note(part, write("is nested too deeply"));
			this.#gaveUp = true;
		}
		return this.#gaveUp;
	}

	#read(word: Word, { known }: Scope): Arg {
		const variable = (name: string): Arg | undefined => {
			if (!known.has(name) || this.#changing.has(name) || !isOwn(name)) return undefined;
			this.reliedOn.add(name);
			return known.get(name);
		};
		const arg = readWord(word, { variable, undashed: this.#undashed });
		this.words.push(arg);
		return arg;
	}

	#script(source: string, depth: number, via: string[]): void {
		const script = parse(source);
		const scope: Scope = { source, depth, via, known: new Map(), functions: new Set() };
		this.#note(source, judgeErrors(script));
		for (const statement of script.commands) {
			this.#visit(statement, scope);
			const { command, background } = statement;
			const first = command.type === "AndOr" ? command.commands[0] : command;
			if (background) continue;
			if (first?.type === "Function") scope.functions.add(first.name.text);
			if (first?.type !== "Command" || first.name || first.prefix.length !== 1) continue;
			const [only] = first.prefix;
			if (only?.type === "Assignment" && only.value.type === "Word" && !only.append && !only.value.parts)
				scope.known.set(only.name, literal(only.value.value));
		}
	}

	#visit(node: SyntaxNode, outer: Scope): void {
		let scope = { ...outer, depth: outer.depth + 1 };
		const part = scope.source.slice(node.pos, node.end);
		if (this.#isTooDeep(part, scope.depth)) return;
		if (node.type === "Script") {
			scope.source = node.source ?? scope.source;
			this.#note(part, judgeErrors(node));
			// Each level of a broken substitution would be parsed again.
			if (node.errors?.length) return;
		} else if (node.type === "Command") this.#command(node, part, scope);
		else if (node.type === "Redirect" && node.target)
			this.#note(part, judgeRedirect(node, this.#read(node.target, scope)));
		else if (node.type === "For") scope = this.#loop(node, scope);
		else this.#note(part, judgeSyntax(node, part, this.variables));
		const isBody = (child: SyntaxNode): boolean => node.type !== "For" || child === node.body;
		forEachChild(node, (child) => this.#visit(child, isBody(child) ? scope : { ...scope, known: outer.known }));
	}

	/** Gives the scope of the loop's body, where the variable starts as its values do if none can be a flag. */
	#loop({ name, wordlist }: For, scope: Scope): Scope {
		const values = wordlist?.map((word) => this.#read(word, scope)) ?? [opaque("$@")];
		this.variables.bind(`for ${name.text}`, name.text, values);
		if (!values.every(({ prefix }) => /^[\w./]/.test(prefix))) return scope;
		return {
			...scope,
			known: new Map(scope.known).set(name.text, opaque(values.map(({ text }) => text).join(""), ".")),
		};
	}

	#assign({ text, name, index, value }: Assignment, scope: Scope, exported: boolean): void {
		const words = value.type === "Word" ? [value] : value.elements;
		if (index || (value.type === "ArrayValue" && words.some((word) => word.text.startsWith("["))))
			this.#note(text, unknown("assigns by subscript, which can evaluate text as a command"));
		const values = words.map((word) => this.#read(word, scope));
		this.variables.bind(text, name, values.length > 0 ? values : [literal("")], exported);
	}

	#command(node: Command, part: string, scope: Scope): void {
		const name = node.name?.value;
		for (const item of node.prefix)
			if (item.type === "Assignment" && !(name === "read" && item.name === "IFS" && !item.index))
				this.#assign(item, scope, name !== undefined);
		if (!node.name) return;
		const words = [node.name];
		for (const arg of node.args) {
			if (arg.type === "Word") words.push(arg);
			else this.#assign(arg, scope, true);
		}
		const args = words.map((word) => this.#read(word, scope));
		if (!scope.functions.has(args[0]?.value ?? "")) this.#peel(args, part, scope.depth, scope.via);
	}

	#peel([program, ...args]: Arg[], part: string, depth: number, via: string[]): void {
		if (!program) return;
		if (this.#isTooDeep(part, depth)) return;
		const name = spelled(program).replace(/^.*\//s, "");
		// A program of the project's own may have any name, and one by its full path would miss the guard's `git`.
		if (program.value !== name && (name === "git" || !/^(\/usr)?\/s?bin\/[^/]+$/.test(program.value ?? "")))
			this.#note(part, unknown("runs a program by its path, or one whose name is computed"));
		const peeled = WRAPPERS.get(name)?.(args);
		if (!peeled) {
			this.commands.push({ part, name, args, via });
			if (via.length > 0) this.words.push(...args);
			for (const target of assignedBy(name, args)) this.variables.bind(part, target, [opaque(part)], name === "export");
			return;
		}
		this.#note(part, peeled.verdict);
		for (const [variable, value] of (peeled.exports ?? []).map(splitAssignment))
			this.variables.bind(part, variable, [value], true);
		for (const command of peeled.commands ?? []) this.#peel(command, part, depth + 2, [...via, name]);
		if (peeled.script) this.#script(peeled.script, depth + 7, [...via, name]);
	}
}

/** With `undashed`, no pattern is taken to match a file whose name starts with a dash. */
export function readCommandLine(source: string, undashed = false): CommandLine {
	let walk = new Walk(source, undashed);
	const changing = walk.variables.rebound();
	if ([...walk.reliedOn].some((name) => changing.has(name))) walk = new Walk(source, undashed, changing);
	return { commands: walk.commands, findings: [...walk.findings, ...walk.variables.findings()], words: walk.words };
}

/**
 * Every simple command in a line, as its words: `sudo env A=1 /usr/bin/git commit -m "x y"` gives
 * `[["git", "commit", "-m", "x y"]]`. A word that cannot be known stands as it was written.
 */
export function listCommands(source: string): string[][] {
	return readCommandLine(source).commands.map(({ name, args }) => [name, ...args.map(spelled)]);
}
