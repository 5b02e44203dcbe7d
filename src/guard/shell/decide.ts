// Decides how a command line may run while planning: in the sandbox, outside it, or not at all.
import { readdirSync } from "node:fs";
import type { Workspace } from "../../workspace/workspace.ts";
import { judgeWords } from "../environments.ts";
import { isHousekeeping, planHousekeeping } from "../housekeeping.ts";
import { type CommandLine, changesFolder, readCommandLine, type SimpleCommand } from "./commands.ts";
import { judgeCommand } from "./programs/table.ts";
import { type Finding, READ, READ_OUTSIDE, worst } from "./verdict.ts";

const MAX_LENGTH = 30_000;

export interface Situation {
	workspace: Workspace;
	cwd: string;
	sandboxed: boolean;
	/** Whether the plan and archive folders may be tidied. */
	housekeeping: boolean;
	/** Whether a process that started this one still shows the board's token in its environment. */
	tokenExposed?: boolean;
}

export type Decision =
	| { run: "sandboxed"; isProvenRead: boolean }
	/** `atRisk` holds the files that housekeeping moves, removes or overwrites. */
	| { run: "directly"; atRisk: string[] }
	| { run: "never"; finding: Exclude<Finding, { effect: "read" }> };

/** The user vouches for what the table does not know. Their command may well need the network. */
function vouch(finding: Finding, prefixes: string[], words?: (string | undefined)[]): Finding {
	if (finding.effect !== "unknown") return finding;
	const spellings = [finding.part.split(/\s+/), words ?? []];
	const matches = (prefix: string): boolean =>
		spellings.some((spelling) =>
			prefix
				.trim()
				.split(/\s+/)
				.every((word, at) => word === spelling[at]),
		);
	return prefixes.some(matches) ? { ...READ_OUTSIDE, part: finding.part } : finding;
}

/** Patterns are harmless where the line stays in one folder, and no name in it starts with a dash. */
function read(source: string, cwd: string): CommandLine {
	const line = readCommandLine(source);
	const hasPattern = line.words.some(({ text, prefix }) => prefix === "" && /^[*?[]/.test(text));
	if (!hasPattern || line.commands.some(changesFolder)) return line;
	return readdirSync(cwd).some((name) => name.startsWith("-")) ? line : readCommandLine(source, true);
}

export function decide(source: string, situation: Situation): Decision {
	const { workspace, sandboxed } = situation;
	if (source.length > MAX_LENGTH || source.includes("\0")) {
		const rule = `is longer than ${MAX_LENGTH} characters, or holds a NUL`;
		return { run: "never", finding: { effect: "write", rule, part: source } };
	}

	const line = read(source, situation.cwd);
	const isChore = (command: SimpleCommand): boolean => situation.housekeeping && isHousekeeping(command);
	const chores = line.commands.filter(isChore);
	const tidying = planHousekeeping(source, line.commands, chores, situation);
	const { readOnlyCommands } = workspace.settings;
	const judge = (command: SimpleCommand): Finding =>
		vouch({ ...judgeCommand(command), part: command.part }, readOnlyCommands, [
			command.name,
			...command.args.map(({ value }) => value),
		]);
	const finding = worst<Finding>({ ...READ, part: source }, [
		...line.findings.map((each) => vouch(each, readOnlyCommands)),
		...line.commands.filter((command) => !isChore(command)).map(judge),
		tidying.finding,
		judgeWords(line.words, situation),
	]);

	if (finding.effect === "read")
		return sandboxed && !finding.outside && chores.length === 0
			? { run: "sandboxed", isProvenRead: true }
			: { run: "directly", atRisk: tidying.atRisk };
	if (finding.effect === "write" || !sandboxed) return { run: "never", finding };
	if (chores.length === 0) return { run: "sandboxed", isProvenRead: false };
	const rule = `${finding.rule}, so it cannot share a line with housekeeping; run the two apart`;
	return { run: "never", finding: { ...finding, rule } };
}
