// The environment of a command in the sandbox.
import path from "node:path";
import { quote } from "../shell/words.ts";

export type Variables = Record<string, string>;

/** There is no network, so a package manager should use what it has, and not wait for a registry. */
const OFFLINE: Variables = {
	npm_config_offline: "true",
	npm_config_update_notifier: "false",
	CARGO_NET_OFFLINE: "true",
	UV_OFFLINE: "1",
};

/** Caches in the home folder that their tools cannot do without writing. `XDG_CACHE_HOME` would hide downloads too. */
const IN_HOME =
	"npm_config_cache GOCACHE GOLANGCI_LINT_CACHE STATICCHECK_CACHE UV_CACHE_DIR BLACK_CACHE_DIR PYLINTHOME CCACHE_DIR".split(
		" ",
	);
const IN_PROJECT = "CARGO_TARGET_DIR MYPY_CACHE_DIR RUFF_CACHE_DIR COVERAGE_FILE HYPOTHESIS_STORAGE_DIRECTORY".split(
	" ",
);

function withReadOnlyProject(scratch: string): Variables {
	const pytestCache = `-o cache_dir=${quote(path.join(scratch, ".pytest_cache"))}`;
	return {
		// `uv run` would first bring the project's environment up to date.
		UV_NO_SYNC: "1",
		PYTEST_ADDOPTS: `${process.env.PYTEST_ADDOPTS ?? ""} ${pytestCache}`.trim(),
	};
}

/** A cache that lies in a folder with no writable layer is moved to `scratch`, where it starts empty. */
export function variablesFor(scratch: string, layered: { project: boolean; home: boolean }): Variables {
	const moved = [...(layered.home ? [] : IN_HOME), ...(layered.project ? [] : IN_PROJECT)];
	const caches = moved.map((name) => [name, path.join(scratch, `.${name.toLowerCase()}`)]);
	return {
		TMPDIR: scratch,
		...OFFLINE,
		...Object.fromEntries(caches),
		...(layered.project ? {} : withReadOnlyProject(scratch)),
	};
}
