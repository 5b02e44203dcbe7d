// What a file is for, judged by its path.

export type Kind = "doc" | "test" | "source" | "config" | "other";

const setOf = (list: string): Set<string> => new Set(list.split(" "));
const DOC = setOf("md mdx markdown rst adoc");
const SOURCE = setOf(
	"ts tsx mts cts js jsx mjs cjs vue svelte astro py pyi go rs c h cc cpp cxx hpp m mm cs fs java kt kts scala groovy " +
		"swift rb php pl lua r jl dart ex exs erl hs ml clj elm zig nim sol sh bash zsh fish ps1 sql prisma proto graphql " +
		"css scss sass less html erb tmpl",
);
const CONFIG = setOf("json jsonc json5 yaml yml toml ini cfg conf xml properties gradle cmake mk tf nix mod csproj");
const CONFIG_NAME = /^(makefile|justfile|gemfile|rakefile|cmakelists\.txt|dockerfile.*|requirements.*\.txt|\.\w+rc)$/i;
const LOCK_NAME = /[.-]lock\.(json|yaml)$|\.lockb?$|^(go\.sum|npm-shrinkwrap\.json)$/;
const TEST_FOLDER = /(^|[/_-])(tests?|__tests__|specs?|e2e|testdata)\//;
const TEST_AFFIX = /^test[_-]|[._-](tests?|spec)$|(?<=[a-z\d])(Tests?|Spec)$/;
const STANDS_FOR_FOLDER = setOf("index mod lib __init__");
const PLAIN_FOLDER = /^(src|lib|tests?|__tests__|specs?)$/;

const isTestName = (stem: string): boolean => /^tests?$/.test(stem) || TEST_AFFIX.test(stem);

export function nameOf(file: string): string {
	return file.slice(file.lastIndexOf("/") + 1);
}

/** In lower case, without the dot. */
export function extensionOf(file: string): string {
	const dot = file.lastIndexOf(".");
	return dot > file.lastIndexOf("/") + 1 ? file.slice(dot + 1).toLowerCase() : "";
}

export function withoutExtension(file: string): string {
	const { length } = extensionOf(file);
	return length ? file.slice(0, -length - 1) : file;
}

export function isMarkdown(file: string): boolean {
	return /\.(md|mdx|markdown)$/i.test(file);
}

/** What a lock file is made from. */
export function isManifest(file: string): boolean {
	return /^(package\.json|Cargo\.toml|go\.mod|pyproject\.toml|Gemfile|composer\.json)$/.test(nameOf(file));
}

export function isLockFile(file: string): boolean {
	return LOCK_NAME.test(nameOf(file));
}

/** The name that a file shares with its tests: `login` for `login.ts`, `login/index.ts` and `test_login.py`. */
export function subjectOf(file: string): string {
	const stem = withoutExtension(nameOf(file)).replace(TEST_AFFIX, "").toLowerCase();
	if (!STANDS_FOR_FOLDER.has(stem)) return stem.replace(/^(_|spec_)/, "");
	return (
		file
			.split("/")
			.slice(0, -1)
			.findLast((folder) => !PLAIN_FOLDER.test(folder))
			?.toLowerCase() ?? stem
	);
}

export function kindOf(file: string): Kind {
	const extension = extensionOf(file);
	if (DOC.has(extension) || (extension === "txt" && /(^|\/)docs?\//.test(file))) return "doc";
	if (SOURCE.has(extension)) return isInTestFolder(file) || isNamedAsTest(file) ? "test" : "source";
	return (CONFIG.has(extension) || CONFIG_NAME.test(nameOf(file))) && !isLockFile(file) ? "config" : "other";
}

/** A test, or what tests read: fixtures, snapshots and mocks. */
export function isTestMaterial(file: string): boolean {
	return kindOf(file) === "test" || isInTestFolder(file) || /(^|\/)__(snapshots|mocks|fixtures)__\//.test(file);
}

export const isNamedAsTest = (file: string): boolean => isTestName(withoutExtension(nameOf(file)));
export const isInTestFolder = (file: string): boolean => TEST_FOLDER.test(file);
