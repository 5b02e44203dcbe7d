// Rewrites a check so that it fails if any line, or any part of a pipe, fails. `set -e -o pipefail` does not do that: it
// lets `a && b` and `! a` fail unnoticed, and it fails `yes | head`. Text is only inserted, and all of it is POSIX.
import {
	type AndOr,
	type Command,
	forEachChild,
	type Pipeline,
	parse,
	type Redirected,
	type Statement,
	type SyntaxNode,
} from "unbash";
import { HIDDEN_FD, HIDDEN_OUTPUT_FUNCTIONS, insteadOfDiscarding, mayRunTests, savedIn } from "./hidden-output.ts";

/** Names a path that the script may use for scratch files. */
export const SCRATCH_VARIABLE = "GROUNDWORK_SCRATCH";

/** A writer that has sent this much since its reader left is taken to be endless. */
const DRAIN_BYTES = 8 << 20;

const FUNCTIONS = [
	// A reader such as `head` leaves early. Reading on lets the writer finish, so that its status is known.
	`groundwork_read() { [ $(head -c ${DRAIN_BYTES} | wc -c) -lt ${DRAIN_BYTES} ] || : >"$groundwork_cut.$2"; return $1; }`,
	// A writer that was cut off has not failed. 141 is SIGPIPE; Node and Python exit 1 instead.
	'groundwork_wrote() { if [ -e "$groundwork_cut.$2" ]; then rm "$groundwork_cut.$2"; elif [ $1 != 141 ]; then return $1; fi; }',
	// A program that is missing has not "found nothing".
	"groundwork_ran() { case $1 in 126|127) kill -s USR1 $$;; esac; return $1; }",
	...HIDDEN_OUTPUT_FUNCTIONS,
	"trap 'exit 127' USR1",
	`groundwork_cut=$${SCRATCH_VARIABLE}`,
].join("; ");

/** What becomes of a command's status. */
type Use =
	/** A failure ends the script, or the function. */
	| "exit"
	| "return"
	/** It is a condition: after `!` or `if`. */
	| "tested"
	/** The script has a fallback for it: before `||`. */
	| "handled"
	/** It is the status of `x=$(…)`. */
	| "assigned"
	/** Only its output counts: `test -z "$(…)"`. */
	| "ignored";

const SEARCHES = new Set(["grep", "egrep", "fgrep", "rg"]);

const nameOf = (node: SyntaxNode | undefined): string => (node?.type === "Command" && node.name?.value) || "";
const argumentsOf = ({ args }: Command): string[] => args.map(({ text }) => text);

function isEndless(node: SyntaxNode, position: number): boolean {
	if (node.type === "While") return position === 0;
	return node.type === "Command" && nameOf(node) === "tail" && argumentsOf(node).some((arg) => /^-\w*f/i.test(arg));
}

/** `exit 1`, `continue` or `{ echo bad; exit 1; }`. What stands before it and `&&` is the condition of an `if`. */
function isWayOut(node: SyntaxNode | undefined): boolean {
	if (node?.type === "BraceGroup") return isWayOut(node.body.commands.at(-1)?.command);
	if (node?.type !== "Command") return false;
	const isFailing = ["exit", "return"].includes(nameOf(node)) && /^[1-9]/.test(argumentsOf(node)[0] ?? "");
	return isFailing || ["continue", "break"].includes(nameOf(node));
}

class Rewriter {
	readonly #source: string;
	readonly #opensHiddenFd: boolean;
	/** In the order of the text. */
	readonly #insertions: { at: number; text: string }[] = [];

	constructor(source: string) {
		this.#source = source;
		this.#opensHiddenFd = new RegExp(`\\b${HIDDEN_FD}[<>]`).test(source);
	}

	get result(): string {
		const insertions = this.#insertions.toSorted((a, b) => a.at - b.at);
		const pieces = insertions.map(({ at, text }, index) => this.#source.slice(insertions[index - 1]?.at, at) + text);
		return pieces.join("") + this.#source.slice(insertions.at(-1)?.at);
	}

	visit(node: SyntaxNode, use: Use): void {
		switch (node.type) {
			case "Script":
			case "CompoundList":
				// The positions in a script between escaped backticks are not those of the source.
				if (!("source" in node && node.source)) this.#visitLines(node.commands, use);
				break;
			case "AndOr":
				this.#visitAndOr(node, use);
				break;
			case "Pipeline":
				this.#visitPipeline(node, node.prefixes.some(({ type }) => type === "Negation") ? "tested" : use);
				break;
			case "Command":
				this.#visitCommand(node, use);
				break;
			case "Redirected":
				this.#hearing(node, () => forEachChild(node, (child) => this.visit(child, use)));
				break;
			case "Function":
				this.visit(node.body, "return");
				break;
			case "CommandExpansion":
			case "ProcessSubstitution":
				if (node.script) this.visit(node.script, use === "assigned" || use === "handled" ? use : "ignored");
				break;
			case "HereDoc":
				break;
			default:
				forEachChild(node, (child) => this.visit(child, "clause" in node && child === node.clause ? "tested" : use));
		}
	}

	#insert(at: number, text: string): void {
		this.#insertions.push({ at, text });
	}

	#visitLines(statements: readonly Statement[], use: Use): void {
		for (const [index, { command, background }] of statements.entries()) {
			const isHandled = background || this.#readsStatus(statements[index + 1]);
			this.visit(command, isHandled ? "handled" : use);

			const isGuard =
				command.type === "AndOr" && command.operators.at(-1) === "&&" && isWayOut(command.commands.at(-1));
			if (isHandled || (use !== "exit" && use !== "return")) continue;
			this.#insert(command.end, isGuard ? " || :" : ` || ${use}`);
		}
	}

	/** As `code=$?` does. To print the status is not to deal with it. */
	#readsStatus(next: Statement | undefined): boolean {
		if (!next || ["echo", "printf"].includes(nameOf(next.command))) return false;
		const [firstCommand = ""] = this.#source.slice(next.pos, next.end).split(/[;&|\n]/);
		return /\$\?|PIPESTATUS/.test(firstCommand);
	}

	#visitAndOr({ commands, operators }: AndOr, use: Use): void {
		for (const [index, command] of commands.entries()) {
			const isCondition = operators[index] === "&&" && isWayOut(commands[index + 1]);
			const hasFallback = operators.includes("||", index);
			this.visit(command, isCondition ? "tested" : hasFallback ? "handled" : use);
		}
	}

	#visitPipeline({ commands, operators, end }: Pipeline, use: Use): void {
		// In `! npm test | grep -q FAIL`, a failing writer would turn a match into a pass.
		const isSearch = use === "tested" && SEARCHES.has(nameOf(commands.at(-1)));
		if (commands.length === 1 || isSearch || use === "ignored") {
			for (const command of commands) this.visit(command, use);
			return;
		}

		const runner = commands.slice(0, -1).find((command) => this.#isHeard(command));
		this.#insert(commands[0]?.pos ?? 0, " ( set -o pipefail; ");
		for (const [index, command] of commands.entries()) {
			const reader = commands[index + 1];
			const readsOn = index > 0 && !commands.slice(0, index).some(isEndless);
			// A writer has a subshell of its own, which a loop's `echo` takes with it when it is cut off.
			this.#insert(command.pos, reader ? "{ ( " : "{ ");
			this.visit(command, use);
			if (reader) this.#insert(command.end, command === runner ? ` ) ${operators[index]} groundwork_copy` : " )");
			if (reader) this.#insert(command.end, `; groundwork_wrote $? ${reader.pos}`);
			if (readsOn) this.#insert(command.end, `; groundwork_read $? ${command.pos}`);
			this.#insert(command.end, "; }");
		}
		this.#insert(end, " )");
	}

	#visitCommand(command: Command, use: Use): void {
		const mayHideAbsence = command.name !== undefined && (use === "tested" || use === "ignored");
		const inWords = use === "handled" ? use : command.name ? "ignored" : "assigned";
		if (mayHideAbsence) this.#insert(command.pos, "{ ");
		this.#hearing(command, () => forEachChild(command, (child) => this.visit(child, inWords)));
		if (mayHideAbsence) this.#insert(command.end, "; groundwork_ran $?; }");
	}

	/** Not in a check that has its own use for the descriptor. */
	#isHeard(node: SyntaxNode): boolean {
		return mayRunTests(node) && !this.#opensHiddenFd;
	}

	/** Has what `node` discards, or saves in a file, counted all the same. */
	#hearing(node: Command | Redirected, visitChildren: () => void): void {
		const redirects = this.#isHeard(node) ? node.redirects : [];
		const file = redirects.map(savedIn).find(Boolean);
		if (file) this.#insert(node.pos, "{ ");
		visitChildren();
		for (const redirect of redirects) this.#insert(redirect.end, insteadOfDiscarding(redirect));
		if (file) this.#insert(node.end, `; groundwork_saved $? ${file}; }`);
	}
}

export function strictScript(check: string): string {
	const script = parse(check);
	// It may be another shell's syntax. That shell says what is wrong with it, if anything is.
	if (script.errors?.length) return `set -e -o pipefail; ${check}`;

	const rewriter = new Rewriter(check);
	rewriter.visit(script, "exit");
	return rewriter.result.includes("groundwork_") ? `${FUNCTIONS}; ${rewriter.result}` : rewriter.result;
}
