// In a copy of the project, a check must test the copy: also where it names the project by its absolute path, and where
// Python would import the project from an editable install.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { quote } from "../guard/shell/words.ts";
import { git } from "../workspace/git.ts";
import { isInside } from "../workspace/paths.ts";
import { type Place, runCheck } from "./check.ts";
import type { Shell } from "./shell.ts";

/** Prints the folders that Python imports from, and those that setuptools' editable finders map. */
const PYTHON_FOLDERS = `
import os, sys
finders = [module for name, module in sys.modules.items() if name.startswith("__editable__")]
mapped = [os.path.dirname(place) for finder in finders for place in getattr(finder, "MAPPING", {}).values()]
print("\\n".join(os.path.realpath(folder) for folder in sys.path + mapped if folder))`;

const PROBE_SECONDS = 10;

async function pythonFolders(original: string, shell: Shell): Promise<string[]> {
	if (!/\.py\0/.test(await git(original, ["ls-files", "-z"]))) return [];
	const pythons = ["python3", "python", ".venv/bin/python", "venv/bin/python"];
	const probe = pythons.map((python) => `${python} -c ${quote(PYTHON_FOLDERS)} 2>/dev/null || true`).join("\n");
	return (await runCheck(probe, { cwd: original, shell, timeoutSeconds: PROBE_SECONDS })).output.split("\n");
}

const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** `original` and `copy` are the tops of the two work trees. */
export async function redirect(original: string, copy: string, shell: Shell): Promise<Place["redirection"]> {
	/** What only the original has, such as a virtual environment, is still taken from there. */
	const isCopied = (rest: string): boolean =>
		existsSync(path.join(copy, rest)) || !existsSync(path.join(original, rest));
	const inCopy = (folder: string): string[] => {
		const rest = path.relative(original, folder);
		const isOurs = path.isAbsolute(folder) && (rest === "" || isInside(original, folder));
		return isOurs && isCopied(rest) ? [path.join(copy, rest)] : [];
	};

	const env: Record<string, string> = {};
	const searched = { PYTHONPATH: await pythonFolders(original, shell), NODE_PATH: [] };
	for (const [name, found] of Object.entries(searched)) {
		const given = process.env[name]?.split(path.delimiter) ?? [];
		const copied = new Set([...given, ...found].flatMap(inCopy));
		if (copied.size) env[name] = [...copied, ...given].join(path.delimiter);
	}

	const fromHome = isInside(homedir(), original) ? original.slice(homedir().length) : undefined;
	const spellings = [original, ...(fromHome ? ["~", "$HOME", `\${HOME}`].map((home) => home + fromHome) : [])];
	const names = spellings.flatMap((name) => [name, name.replaceAll(" ", "\\ ")]).map(escapeRegExp);
	const pattern = new RegExp(`(?<![\\w.-])(?:${names.join("|")})(?![\\w.-])(?=([\\w./-]*))`, "g");
	return { env, rewrite: (command) => command.replace(pattern, (name, rest) => (isCopied(rest) ? copy : name)) };
}
