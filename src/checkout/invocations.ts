// What a check runs, as far as its text and the project's package scripts tell.
import { readFileSync } from "node:fs";
import path from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import { readWord } from "../guard/shell/words.ts";

export interface Invocation {
	program: string;
	/** Where it runs, relative to the project. */
	folder: string;
	/** The file that holds its code, relative to the project: `check.sh` for `./check.sh` and for `bash check.sh`. */
	file?: string;
	/** The package script that it runs. `text` is absent if there is none of that name. */
	script?: { manifest: string; name: string; text?: string };
	/** Whether the check goes on if it fails, as before `||`. */
	isOptional: boolean;
}

const INTERPRETER = /^(node|tsx|ts-node|python[\d.]*|bash|sh|zsh|ruby|perl|php|source|\.)$/;
const PACKAGE_RUNNER = /^(npm|pnpm|yarn|bun)$/;
const MAX_DEPTH = 4;

/** Undefined if there is no readable manifest. */
export function scriptsIn(manifest: string | undefined): Record<string, string> | undefined {
	try {
		return { ...JSON.parse(manifest?.replace(/^\ufeff/, "") ?? "").scripts };
	} catch {
		return undefined;
	}
}

function scriptNamed(program: string, args: (string | undefined)[]): string | undefined {
	const own = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined);
	// Such flags choose another package.
	if (own.some((arg) => /^(-[wCFr]|--(workspace|prefix|filter|dir|cwd|recursive|if-present))/.test(arg ?? "-w")))
		return undefined;
	const [first, second] = own.filter((arg) => !arg?.startsWith("-"));
	if (first === "run" || first === "run-script") return second;
	return program !== "bun" && (first === "test" || first === "t") ? "test" : undefined;
}

function fileRunBy(program: string, args: (string | undefined)[]): string | undefined {
	if (program === "make") return args.some((arg) => /^-[Cf]/.test(arg ?? "-C")) ? undefined : "Makefile";
	if (program.includes("/")) return program;
	const [first] = args;
	return INTERPRETER.test(program) && first && /^[^-].*\.\w+$/.test(first) ? first : undefined;
}

class Reader {
	readonly invocations: Invocation[] = [];
	readonly #root?: string;
	readonly #functions = new Set<string>();

	constructor(root: string | undefined) {
		this.#root = root;
	}

	/** `place.folder` follows `cd`, and is undefined once it cannot. */
	read(node: SyntaxNode, place: { folder?: string; depth: number }, isOptional: boolean): void {
		if (node.type === "Function") this.#functions.add(node.name.value);
		if (node.type === "AndOr") {
			const hasFallback = (index: number): boolean => node.operators.includes("||", index);
			for (const [index, command] of node.commands.entries())
				this.read(command, place, isOptional || hasFallback(index));
			return;
		}

		const inner = node.type === "Subshell" ? { ...place } : place;
		forEachChild(node, (child) => this.read(child, inner, isOptional));
		if (node.type !== "Command" || !node.name) return;

		const knowledge = { variable: () => undefined, undashed: false };
		const [program, ...args] = [node.name, ...node.args].map((word) =>
			word.type === "Word" ? readWord(word, knowledge).value : undefined,
		);
		const { folder, depth } = place;
		if (program === "cd") place.folder = folder && args[0] ? this.#resolve(folder, args[0]) : undefined;
		else if (program && folder && !this.#functions.has(program))
			this.#add({ program, folder, isOptional }, args, depth);
	}

	#resolve(folder: string, name: string): string {
		const root = this.#root ?? path.sep;
		const file = name.startsWith("~") ? name : path.relative(root, path.resolve(root, folder, name));
		return file.split(path.sep).join("/") || ".";
	}

	#add(invocation: Invocation, args: (string | undefined)[], depth: number): void {
		const { program, folder, isOptional } = invocation;
		const file = fileRunBy(program, args);
		const name = PACKAGE_RUNNER.test(program) ? scriptNamed(program, args) : undefined;
		const script = name ? this.#findScript(folder, name) : undefined;
		this.invocations.push({ ...invocation, file: file && this.#resolve(folder, file), script });

		if (script?.text && depth < MAX_DEPTH)
			this.read(parse(script.text), { folder: path.posix.dirname(script.manifest), depth: depth + 1 }, isOptional);
	}

	/** In the nearest package, as npm looks for it. */
	#findScript(folder: string, name: string): Invocation["script"] {
		const manifest = path.posix.join(folder, "package.json");
		if (!this.#root) return { manifest, name };
		try {
			const scripts = scriptsIn(readFileSync(path.join(this.#root, manifest), "utf8")) ?? {};
			return { manifest, name, text: Object.hasOwn(scripts, name) ? String(scripts[name]) : undefined };
		} catch {
			const isTop = path.dirname(path.resolve(this.#root, folder)) === path.resolve(this.#root, folder);
			if (isTop) return { manifest: "package.json", name };
			return this.#findScript(path.posix.join(folder, ".."), name);
		}
	}
}

/** In order, with what a package script runs after the command that runs it. Those are read from the project at `root`. */
export function invocationsOf(check: string, root?: string): Invocation[] {
	const reader = new Reader(root);
	reader.read(parse(check), { folder: ".", depth: 0 }, false);
	return reader.invocations;
}
