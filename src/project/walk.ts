// Lists a folder that git does not know. Its `.gitignore` files count all the same, and links are not followed.
import { readdir, readFile } from "node:fs/promises";
import path from "node:path";
import ignore, { type Ignore } from "ignore";
import { GroundworkError } from "../workspace/errors.ts";

const MAX_FILES = 200_000;
const ALWAYS_IGNORED = [".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", "venv", ".tox", ".cache"];

interface Rules {
	/** The folder that the patterns are relative to, with its last slash. */
	base: string;
	patterns: Ignore;
}

/** The nearest rules that say anything about the path decide. */
function isIgnored(rules: Rules[], file: string): boolean {
	for (const { base, patterns } of rules) {
		const { ignored, unignored } = patterns.test(file.slice(base.length));
		if (ignored || unignored) return ignored;
	}
	return false;
}

/** The files at or below `under`, relative to `root`. */
export async function walk(root: string, under: string): Promise<string[]> {
	const files: string[] = [];
	const isWanted = (file: string): boolean =>
		!under || `${file}/`.startsWith(`${under}/`) || under.startsWith(`${file}/`);

	async function visit(base: string, inherited: Rules[]): Promise<void> {
		const entries = await readdir(path.join(root, base), { withFileTypes: true }).catch(() => []);
		const own = entries.some((entry) => entry.name === ".gitignore" && entry.isFile());
		const text = own ? await readFile(path.join(root, base, ".gitignore"), "utf8") : "";
		const rules = own ? [{ base, patterns: ignore({ allowRelativePaths: true }).add(text) }, ...inherited] : inherited;
		for (const entry of entries) {
			const file = base + entry.name;
			if (!isWanted(file) || ALWAYS_IGNORED.includes(entry.name)) continue;
			if (entry.isDirectory() && !isIgnored(rules, `${file}/`)) await visit(`${file}/`, rules);
			else if (entry.isFile() && !isIgnored(rules, file)) files.push(file);
		}
		if (files.length > MAX_FILES)
			throw new GroundworkError(
				"limit",
				`${root} has no git and over ${MAX_FILES} files; start in a project's folder.`,
			);
	}

	await visit("", []);
	return files;
}
