// Without a sandbox, the project's absolute path is made to mean a copy by rewriting it: in a command, in the environment,
// and where Python would import the project from an editable install.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { quote } from "../../guard/shell/words.ts";
import { git } from "../../workspace/git.ts";
import { isInside } from "../../workspace/paths.ts";
import { escapeRegExp } from "../../workspace/text.ts";
import { type Redirection, runCheck } from "../check.ts";
import type { Shell } from "../shell.ts";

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

/** Finds the path of the folder `top` in a text, in each way that a shell spells it. */
function spellingsOf(top: string): RegExp {
	const fromHome = isInside(homedir(), top) ? top.slice(homedir().length) : undefined;
	const spellings = [top, ...(fromHome ? ["~", "$HOME", `\${HOME}`].map((home) => home + fromHome) : [])];
	const names = spellings.flatMap((name) => [name, name.replaceAll(" ", "\\ ")]).map(escapeRegExp);
	return new RegExp(`(?<![\\w.-])(?:${names.join("|")})(?![\\w-]|\\.\\w)`, "g");
}

/** `originals` are the tops that are to mean `copy`. The first is the user's checkout. */
export async function redirect(originals: string[], copy: string, shell: Shell): Promise<Redirection> {
	const patterns = originals.map(spellingsOf);
	const rewrite = (text: string): string => patterns.reduce((rest, each) => rest.replace(each, () => copy), text);

	const env: Record<string, string> = {};
	for (const [name, value = ""] of Object.entries(process.env))
		if (name !== "HOME" && rewrite(value) !== value) env[name] = rewrite(value);

	const imported = await pythonFolders(originals[0] ?? copy, shell);
	const inCopy = imported.flatMap((folder) =>
		rewrite(folder) !== folder && existsSync(rewrite(folder)) ? rewrite(folder) : [],
	);
	const given = env.PYTHONPATH ?? process.env.PYTHONPATH;
	if (inCopy.length) env.PYTHONPATH = [...new Set(inCopy), ...(given ? [given] : [])].join(path.delimiter);
	return { env, rewrite };
}
