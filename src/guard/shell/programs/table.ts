// Every program that the analysis knows, by name.
import type { SimpleCommand } from "../commands.ts";
import { setOf } from "../options.ts";
import { compileTable } from "../rules.ts";
import { READ, unknown, type Verdict } from "../verdict.ts";
import { ARCHIVES } from "./archives.ts";
import { AWK } from "./awk.ts";
import { GIT } from "./git.ts";
import { NETWORK } from "./network.ts";
import { SED } from "./sed.ts";
import { SYSTEM } from "./system.ts";
import { TOOLCHAINS, VERSIONED } from "./toolchains.ts";

const PROGRAMS = compileTable(SYSTEM, ARCHIVES, NETWORK, TOOLCHAINS, {
	git: GIT,
	"sed gsed": SED,
	"awk gawk mawk nawk": AWK,
});

/** Short spellings of `--version`, which mean other things to other programs. */
const SHORT_VERSIONS = setOf(
	"node-v npm-v pnpm-v yarn-v bun-v tsc-v ruby-v perl-v php-v python-V python3-V java-version",
);

function asksVersion({ name, args }: SimpleCommand): boolean {
	const flag = args.length === 1 ? args[0]?.value : undefined;
	if (!flag?.startsWith("-")) return false;
	return flag === "--version" ? PROGRAMS.has(name) || setOf(VERSIONED).has(name) : SHORT_VERSIONS.has(name + flag);
}

export function judgeCommand(command: SimpleCommand): Verdict {
	const { name, args, via } = command;
	if (asksVersion(command) || (name === "tail" && via.includes("timeout"))) return READ;
	return PROGRAMS.get(name)?.(args) ?? unknown("is not a program known to only read");
}
