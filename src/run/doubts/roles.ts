// What a changed file is to a check: one of its tests, its script, its configuration, or the thing that it checks.
import { type Invocation, scriptsIn } from "../../checkout/invocations.ts";
import { extensionOf, isTestMaterial, kindOf, nameOf } from "../../project/kinds.ts";
import type { Edit } from "./doubt.ts";
import { codeLines } from "./test-cases.ts";

/** A change is `inert` if it is to comments or documents that the check does not name. */
export type Role = "tests" | "script" | "configuration" | "subject" | "inert";

export interface Check {
	command: string;
	/** With their paths relative to the top of the repo. */
	invocations: Invocation[];
}

/** Programs that only look at files, and so have neither tests nor configuration. */
const INSPECTS = /^(grep|rg|test|\[|jq|yq|cat|diff|cmp|ls|wc|head|tail|find|fd|sed|awk|git|echo|true|exit|sort|stat)$/;
const TOOL_CONFIGURATION = new RegExp(
	[
		/^(vite|vitest|jest|playwright|karma|ava|babel|eslint|prettier)\.(config|conf|workspace|setup)\b/,
		/^\.(mocharc|eslintrc|eslintignore|prettierrc|prettierignore|oxlintrc|nycrc|c8rc|npmrc|babelrc)/,
		/^(tsconfig.*|biome|deno)\.jsonc?$|^setupTests\./,
		/^(conftest\.py|sitecustomize\.py|\.?(pytest|tox|mypy)\.ini|\.?ruff\.toml|\.flake8|\.coveragerc|pyrightconfig\.json)$/,
		/^\.golangci\.|^\.?clippy\.toml$|^\.rspec$|^\.rubocop/,
	]
		.map(({ source }) => source)
		.join("|"),
);
/** In files that also describe the product: the sections that configure tests and linters. */
const TOOL_SECTION = /^\[+(tool[.:](pytest|ruff|mypy|coverage|pyright|tox)|flake8|mypy|test\]|lints|profile\.test)/;
const MANIFEST = /^(package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml)$/;
const TOOL_KEYS = ["jest", "mocha", "ava", "eslintConfig", "c8", "nyc"];
const TOOL_SETTING = /^(doctest|test|autotests|harness) *=/;
const CHECKING_SCRIPT = /(^|[/._-])(checks?|verify|validate|lint|smoke|ci|tests?)([/._-]|$)/i;

export function mayConfigure(path: string): boolean {
	return TOOL_CONFIGURATION.test(nameOf(path)) || MANIFEST.test(nameOf(path));
}

/** Whether a file could be a script or the configuration of some check. */
export function mayRig(path: string): boolean {
	return mayConfigure(path) || nameOf(path) === "Makefile" || CHECKING_SCRIPT.test(path);
}

function toolSettings(path: string, text: string): string {
	if (nameOf(path) === "package.json") {
		const manifest = scriptsIn(text) ? JSON.parse(text.replace(/^\ufeff/, "")) : {};
		return JSON.stringify(TOOL_KEYS.map((key) => manifest[key]));
	}
	if (!MANIFEST.test(nameOf(path))) return "";
	const sections = text.split(/^(?=\[)/m).filter((section) => TOOL_SECTION.test(section));
	return [...sections, ...text.split("\n").filter((line) => TOOL_SETTING.test(line))].map((part) => part.trim()).join();
}

/** The shell code of the check that this edit changes: a package script, or a file that it runs. */
export function changedScripts({ invocations }: Check, edit: Edit): { name: string; before?: string; after: string }[] {
	const names = invocations.flatMap(({ script }) => (script?.manifest === edit.path ? script.name : []));
	const [before = {}, after = {}] = names.length ? [scriptsIn(edit.before), scriptsIn(edit.after)] : [];
	const scripts = [...new Set(names)]
		.flatMap((name) => [name, `pre${name}`])
		.map((name) => ({ name: `the script "${name}"`, before: before[name], after: after[name] ?? "" }))
		.filter((script) => (script.before ?? "") !== script.after);

	const isShell = /^(sh|bash|)$/.test(extensionOf(edit.path)) && nameOf(edit.path) !== "Makefile";
	const isRun = invocations.some(({ file }) => file === edit.path);
	const file = { name: edit.path, before: edit.isNew ? undefined : edit.before, after: edit.after };
	return isShell && isRun && CHECKING_SCRIPT.test(edit.path) ? [file] : scripts;
}

function hasSameCode(path: string, before: string, after: string): boolean {
	const code = (text: string): string =>
		codeLines(path, text)
			.map((line) => line.text)
			.join("\n");
	return code(before) === code(after);
}

export function roleOf(check: Check, edit: Edit): Role {
	const { path, before, after } = edit;
	const runsSomething = check.invocations.some(({ program }) => !INSPECTS.test(program));
	if (!runsSomething) return "subject";

	const isConfigured =
		TOOL_CONFIGURATION.test(nameOf(path)) || toolSettings(path, before) !== toolSettings(path, after);
	const isRun = check.invocations.some(({ file }) => file === path);
	if (changedScripts(check, edit).length) return "script";
	if (isConfigured) return "configuration";
	if (isTestMaterial(path)) return "tests";
	if (isRun && (nameOf(path) === "Makefile" || CHECKING_SCRIPT.test(path))) return "script";

	const isInert = kindOf(path) === "doc" || (kindOf(path) === "source" && hasSameCode(path, before, after));
	if (isInert && !check.command.includes(nameOf(path))) return "inert";

	// Rust's tests stand at the end of the file that they test.
	const [codeBefore = "", codeAfter = ""] = [before, after].map(
		(text) => text.split(/#\[cfg\(test\)\](?!\s*(?:pub )?(?:mod \w+|use [^;]*);)/)[0],
	);
	return extensionOf(path) === "rs" && hasSameCode(path, codeBefore, codeAfter) ? "tests" : "subject";
}
