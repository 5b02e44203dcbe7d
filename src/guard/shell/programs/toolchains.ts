// Package managers, interpreters and build tools. Most of what they do runs the project's code, and so is unknown.
import { findFlag, flagValues, type Options } from "../options.ts";
import { CHANGES, compileRule, type Judge, type Rule, type Table } from "../rules.ts";
import { READ, unknown, type Verdict, write } from "../verdict.ts";

const INSTALLS = write("changes installed packages");
const RUNS_CODE = unknown("runs code");

/** Any npm setting can be given as a flag, `--cache` and `--script-shell` among them, so only these pass. */
const QUERY: Rule = {
	// The managers differ in which of these take a value, so a value counts as an operand.
	switches: `-g -a -l -p -r -s -w --global --all --json --long --parseable --prod --production --dev --workspaces --recursive
		--silent --offline --prefer-offline --package-lock-only --depth --omit --include --workspace --filter --pattern --searchlimit --audit-level --prefix`,
	closed: true,
};
const REMOTE_QUERY: Rule = { ...QUERY, outside: true };

const nodePackages = (values: string, subcommands: Table): Rule => ({
	...QUERY,
	values,
	subcommands: {
		"list ls why": QUERY,
		"info outdated": REMOTE_QUERY,
		audit: {
			...REMOTE_QUERY,
			writes: "--fix",
			check: ({ operands }) => (operands.some(({ value }) => (value ?? "fix") === "fix") ? INSTALLS : undefined),
		},
		"config c": { ...QUERY, subcommands: { "get list ls": QUERY, "set delete edit": CHANGES } },
		"install i ci add remove rm uninstall un update up upgrade link unlink prune dedupe rebuild": INSTALLS,
		"publish unpublish init create login logout deprecate": CHANGES,
		pack: { needs: "--dry-run", check: () => RUNS_CODE },
		...subcommands,
	},
});

const NPM_QUERIES: Table = {
	"ll la explain root prefix bin query fund": QUERY,
	"view v show search whoami": REMOTE_QUERY,
	"run run-script": { ...QUERY, check: ({ operands }) => (operands.length > 0 ? RUNS_CODE : undefined) },
	version: { ...QUERY, operands: 0 },
	pkg: { ...QUERY, subcommands: { get: QUERY, "set delete fix": CHANGES } },
};

const PIP_QUERY: Rule = {
	values: "--format",
	switches: "-v -f -l --files --local --user --not-required",
	closed: true,
};

const PIP: Rule = {
	closed: true,
	subcommands: {
		list: { ...PIP_QUERY, switches: `${PIP_QUERY.switches} -o --outdated`, outside: true },
		"show freeze check": PIP_QUERY,
		index: { ...PIP_QUERY, outside: true },
		"install uninstall download wheel": INSTALLS,
	},
};

function checkPython(options: Options): Verdict | undefined {
	const [module] = flagValues(options, "-m");
	if (module?.value !== "json.tool" || options.permuted) return RUNS_CODE;
	const [input, output] = options.operands;
	return output || input?.many ? write("writes its second operand") : undefined;
}

const judgePip = compileRule(PIP);
const judgeInterpreter = compileRule({ values: "-m", closed: true, check: checkPython });
const judgePython: Judge = (args) =>
	args[0]?.value === "-m" && args[1]?.value === "pip" ? judgePip(args.slice(2)) : judgeInterpreter(args);

/** A tool that is unknown at best, and a known write with one of these flags. */
const rewrites = (writes: string): Rule => ({ writes, check: () => RUNS_CODE });

export const TOOLCHAINS: Table = {
	npm: nodePackages("-w --workspace --prefix", NPM_QUERIES),
	pnpm: nodePackages("--filter", NPM_QUERIES),
	yarn: nodePackages("", {
		"-": INSTALLS,
		npm: { subcommands: { info: REMOTE_QUERY, publish: CHANGES }, closed: true },
	}),
	bun: { subcommands: { "install i add remove update link publish init": INSTALLS } },
	"pip pip3": PIP,
	"uv poetry pipx gem bundle composer conda": {
		subcommands: { "install uninstall add remove sync lock update require init publish": INSTALLS },
	},
	"apt apt-get apt-cache dnf yum brew": {
		closed: true,
		subcommands: {
			"list show policy": { switches: "--installed --versions", closed: true },
			"install uninstall remove purge update upgrade": INSTALLS,
		},
	},
	dpkg: { switches: "-l -L -s -S", writes: "-i -r -P --install --remove --purge", closed: true },
	cargo: { subcommands: { "install add remove update new init publish clean fix": CHANGES } },
	go: {
		closed: true,
		subcommands: { version: READ, env: { switches: "-json", writes: "-w -u", closed: true }, "get install": INSTALLS },
	},
	node: {
		switches: "-c --check",
		closed: true,
		ordered: true,
		check: (options) => (findFlag(options, "-c --check") ? undefined : RUNS_CODE),
	},
	"python python3": judgePython,
	"perl ruby": { values: "-e -E -M -m -I -r -F", writes: "-i", ordered: true, check: () => RUNS_CODE },
	"prettier gofmt": rewrites("-w --write"),
	"eslint ruff biome": rewrites("--fix --write"),
};

/** Programs for which a lone `--version` is a read, whatever else they can do. */
export const VERSIONED = `deno tsc make cmake gcc g++ cc clang java javac mvn rustc rustup php dotnet swift docker kubectl
	terraform psql sqlite3 pytest mypy black pi groundwork`;
