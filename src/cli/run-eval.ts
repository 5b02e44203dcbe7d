// `groundwork eval`.
import { readFileSync } from "node:fs";
import path from "node:path";
import writeFileAtomic from "write-file-atomic";
import { describeScorecard, readTasks, runEval } from "../service/eval.ts";
import { usesEndpoint } from "../service/request.ts";
import { serviceIn } from "../service/service.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { resolvePath } from "../workspace/paths.ts";
import { count } from "../workspace/text.ts";
import { print, printJson, warn } from "./output.ts";
import { CLI, type Flags } from "./run-actions.ts";

function readJson(file: string): unknown {
	try {
		return JSON.parse(new TextDecoder().decode(readFileSync(file)));
	} catch (error) {
		throw new GroundworkError("invalid", `Cannot read the tasks in ${file}: ${describeError(error)}`);
	}
}

export async function evaluate(file: string, flags: Flags & { baseline?: boolean; model?: string }): Promise<void> {
	const tasks = readTasks(readJson(file), file);
	// A malformed variable is the command's error, not each task's.
	usesEndpoint();
	const interrupted = new AbortController();
	process.once("SIGINT", () => interrupted.abort());
	warn(`Scoring ${count(tasks.length, "task")}. Ctrl+C stops them.`);
	const card = await runEval(tasks, {
		open: (repoRoot) => serviceIn(repoRoot && resolvePath(process.cwd(), repoRoot), CLI),
		baseline: flags.baseline,
		model: flags.model,
		signal: interrupted.signal,
		onResult: ({ id, status }) => warn(`  ${id}: ${status}`),
	});
	if (flags.json) printJson(card);
	else print(describeScorecard(card));
	const results = path.resolve(`${file}.results.json`);
	await writeFileAtomic(results, `${JSON.stringify(card, null, 2)}\n`);
	warn(`Wrote ${results}`);
	if (card.tasks.some(({ error }) => error)) process.exitCode = 1;
}
