// Turns the lines of a version 1 log into today's events, as they are read; the file is never rewritten. The panel's
// events are the same. An execution kept its progress beside the log, in a copy of the plan with its own journal.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { type Plan, parsePlan } from "../../plan/parse.ts";
import { noProgress } from "../execution.ts";
import type { Progress, Revision } from "../execution-events.ts";
import { progressInJournal, readJournal } from "./journal-v1.ts";

/** What is read of a line here. The result is validated like any other line. */
interface Line {
	version?: unknown;
	type?: string;
	at?: number;
	name?: string;
	task?: string;
	stage?: string;
	error?: string;
	cost?: { usd: number };
	execution?: { text: string; file?: string; testCmd?: string; openPullRequest?: boolean };
	result?: { testGate?: unknown; repairs?: number };
}

const isOld = ({ version = 1 }: Line): boolean => version === 1;

function readCopy(folder: string): Plan | undefined {
	const file = path.join(folder, "plan.md");
	return existsSync(file) ? parsePlan(readFileSync(file, "utf8")) : undefined;
}

/** Only the copy was sure to have ids. */
function revisionOf(text: string, copy: Plan | undefined): Revision {
	const ids = parsePlan(text).steps.map(({ id, title, number }, index) => {
		const copied = copy?.steps[index];
		return (copied?.title === title && copied.id) || id || `p_step${number}`;
	});
	return { text, ids };
}

function progressIn(folder: string, copy: Plan | undefined, lines: Line[]): Progress {
	const stores = path.join(folder, "plans");
	const journal = (existsSync(stores) ? readdirSync(stores) : [])
		.map((name) => readJournal(path.join(stores, name, "journal.json")))
		.find(Boolean);
	if (!copy || !journal) return noProgress();

	const ids = copy.steps.map(({ id = "" }) => id);
	const progress = progressInJournal(journal, copy, ids, "private");
	for (const [index, id] of ids.entries()) {
		const own = lines.filter(({ name, task }) => (name ?? task) === `execute:step ${index + 1}`);
		const usd = own.reduce((sum, { cost }) => sum + (cost?.usd ?? 0), 0);
		Object.assign(progress.steps[id] ?? {}, { startedAt: own[0]?.at, endedAt: own.at(-1)?.at, usd });
	}
	return { ...progress, failedChecks: lines.findLast(({ result }) => result)?.result?.repairs ?? 0 };
}

function upgradeLine(line: Line, revision: Revision | undefined): object[] {
	const { execution, result, ...rest } = line;
	const start = execution && {
		revision,
		isApproved: true,
		way: { kind: "unattended" },
		checkout: "private",
		testCmd: execution.testCmd,
		openPullRequest: execution.openPullRequest,
	};
	switch (line.type) {
		case "started":
			return [{ ...rest, start, planFile: execution?.file }];
		case "resumed":
		case "executing":
			return [start ? { ...rest, type: "executing", start } : rest];
		case "interrupted":
			return [{ ...rest, type: "released" }];
		case "worked": {
			const { testGate: _gate, repairs: _repairs, ...output } = result ?? {};
			return [{ ...rest, type: "output", output }];
		}
		case "task":
			// Steps are in the journal.
			return line.stage === "execute" ? [] : [rest];
		case "done":
			return [{ ...rest, type: "verified", results: [], broken: [] }, rest];
		default:
			return [rest];
	}
}

export function upgradeLog(lines: Line[], folder: string): unknown[] {
	const old = lines.filter(isOld);
	if (!old.length) return lines;

	const text = old.findLast(({ execution }) => typeof execution?.text === "string")?.execution?.text;
	const copy = text === undefined ? undefined : readCopy(folder);
	const revision = text === undefined ? undefined : revisionOf(text, copy);
	const upgraded = old.flatMap((line) => upgradeLine({ ...line, version: 1 }, revision));

	const at = old.at(-1)?.at;
	const imported = revision && { type: "imported", version: 1, at, key: "", progress: progressIn(folder, copy, old) };
	return [...upgraded, ...(imported ? [imported] : []), ...lines.filter((line) => !isOld(line))];
}
