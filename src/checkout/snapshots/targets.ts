// The files that a shell command plainly writes: where it redirects to, and what it gives to `rm`, `mv`, `sed -i` and
// their like. A change to one of these is the agent's. Any other that comes meanwhile could be the user's.
import { globSync } from "node:fs";
import path from "node:path";
import { forEachChild, parse, type SyntaxNode, type Word } from "unbash";
import { readWord } from "../../guard/shell/words.ts";
import { resolvePath } from "../../workspace/paths.ts";
import { look } from "../entries.ts";

/** Which of its operands each program writes. `last` may be a folder that the others go into. */
const WRITERS: Record<string, "all" | "last" | "all and last"> = {
	...Object.fromEntries("rm rmdir unlink mkdir touch truncate chmod tee".split(" ").map((name) => [name, "all"])),
	...{ "sed -i": "all", "perl -i": "all", "git rm": "all", "git restore": "all", "git add": "all" },
	...{ cp: "last", ln: "last", install: "last", mv: "all and last", "git mv": "all and last" },
};

export interface Target {
	/** Absolute. It stands for all that is below it too. */
	file: string;
	/** The program, or ">" for a redirection. `git add` writes nothing, but says that the file is meant. */
	by: string;
}

function textOf(word: Word): string | undefined {
	return readWord(word, { variable: () => undefined, undashed: false }).value;
}

function filesNamedBy(word: Word, folder: string): string[] {
	const value = textOf(word);
	if (value !== undefined) return value ? [resolvePath(folder, value)] : [];
	const isPattern = /^[\w./*?[\]{},@+-]+$/.test(word.text) && !word.text.includes("**");
	return isPattern ? globSync(word.text, { cwd: folder }).map((name) => path.resolve(folder, name)) : [];
}

function writtenBy(program: string, words: Word[], folder: string): Target[] {
	if (program === "cargo" && words.map(({ text }) => text).join() === "clean")
		return [{ file: path.join(folder, "target"), by: "rm" }];

	const isInPlace = words.some(({ text }) => /^(-[a-zA-Z]*i|--in-place)/.test(text));
	const isGit = program === "git";
	const by = [isGit ? `git ${words[0]?.text}` : program, isInPlace ? `${program} -i` : ""].find((name) =>
		Object.hasOwn(WRITERS, name),
	);
	if (!by) return [];

	const operands = words.slice(Number(isGit)).filter(({ text }) => !text.startsWith("-"));
	const all = operands.map((word) => filesNamedBy(word, folder));
	if (WRITERS[by] === "all") return all.flat().map((file) => ({ file, by }));

	const [sources, [last]] = [all.slice(0, -1).flat(), all.at(-1) ?? []];
	const isFolder = last !== undefined && look(last)?.isDirectory();
	const made = isFolder ? sources.map((source) => path.join(last, path.basename(source))) : (last ?? []);
	return [made, WRITERS[by] === "last" ? [] : sources].flat().map((file) => ({ file, by }));
}

/** Call it before the command runs. */
export function targetsOf(command: string, cwd: string): Target[] {
	const targets: Target[] = [];

	/** `place.folder` follows `cd`, and is undefined once it cannot. */
	const visit = (node: SyntaxNode, place: { folder?: string }): void => {
		const { folder } = place;
		const inner = node.type === "Subshell" ? { folder } : place;
		forEachChild(node, (child) => visit(child, inner));
		if (!folder) return;

		if (node.type === "Redirect" && node.target && /^&?>[>|]?$/.test(node.operator))
			targets.push(...filesNamedBy(node.target, folder).map((file) => ({ file, by: ">" })));
		if (node.type !== "Command" || !node.name) return;

		const words = node.args.filter((arg) => arg.type === "Word");
		const program = path.basename(textOf(node.name) ?? "");
		if (program === "cd" || program === "pushd") place.folder = words[0] && filesNamedBy(words[0], folder)[0];
		else targets.push(...writtenBy(program, words, folder));
	};
	visit(parse(command), { folder: cwd });
	return targets;
}
