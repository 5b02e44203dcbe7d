// What package managers and compilers keep in a project. It can be made again, so none of it is anybody's work.
import { existsSync } from "node:fs";
import path from "node:path";

const names = (list: string): Set<string> => new Set(list.split(" "));

const DEPENDENCIES = names(
	"node_modules bower_components .yarn .pnp.cjs .pnp.loader.mjs .pnp.data.json .venv venv __pypackages__ .pixi " +
		"vendor .bundle Pods .dart_tool .terraform elm-stuff lua_modules",
);

/** These names are common, so each counts only beside the file that explains it. */
const BESIDE: Record<string, string> = {
	deps: "mix.exs",
	cache: "install-state.gz",
	unplugged: "install-state.gz",
	"install-state.gz": "../.yarnrc.yml",
};
const BUILDS: Record<string, string> = { target: "Cargo.toml", _build: "mix.exs", ".build": "Package.swift" };

const CACHES = names(
	"__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .cache .parcel-cache .turbo .next .nuxt " +
		".svelte-kit .angular .gradle .nyc_output .zig-cache .pnpm-store .eslintcache .DS_Store",
);

/** `build` is compiler output that holds compiled dependencies: worth having, and too large to copy. */
export type ToolFolder = "dependencies" | "build" | "cache";

/** Whether an untracked `file` is a tool's even if git does not ignore it. A `vendor` may well be meant to be committed. */
export function isPlainlyTools(file: string): boolean {
	const kind = toolFolderAt(file);
	if (kind !== "dependencies") return kind !== undefined;
	return /^node_modules$|\.egg-info$/.test(path.basename(file)) || existsSync(path.join(file, "pyvenv.cfg"));
}

/** `file` is absolute, and untracked. A few such things are files. */
export function toolFolderAt(file: string): ToolFolder | undefined {
	const name = path.basename(file);
	const isExplainedBy = (table: Record<string, string>): boolean =>
		Object.hasOwn(table, name) && existsSync(path.join(file, "..", table[name] ?? ""));

	if (DEPENDENCIES.has(name) || name.endsWith(".egg-info") || isExplainedBy(BESIDE)) return "dependencies";
	if (isExplainedBy(BUILDS)) return "build";
	if (CACHES.has(name)) return "cache";
	if (existsSync(path.join(file, "pyvenv.cfg"))) return "dependencies";
	return existsSync(path.join(file, "CACHEDIR.TAG")) ? "cache" : undefined;
}

const CACHE_VARIABLES = [
	...["XDG_CACHE_HOME", "npm_config_cache", "YARN_CACHE_FOLDER", "PIP_CACHE_DIR", "UV_CACHE_DIR", "GOCACHE"],
	...["GOMODCACHE", "CARGO_HOME", "RUSTUP_HOME", "CARGO_TARGET_DIR", "GRADLE_USER_HOME", "CCACHE_DIR"],
];

/** The caches that the user's environment places, which may be anywhere. */
export function namedCaches(): string[] {
	return CACHE_VARIABLES.flatMap((name) => process.env[name] || []).filter(path.isAbsolute);
}
