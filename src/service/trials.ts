// Checks that a person has asked to try. A trial proves nothing, so its result is kept only in this process.
import { type Place, runCheck } from "../checkout/check.ts";
import type { CheckResult } from "../checkout/check-result.ts";
import { asItIs, inScratchCopy } from "../checkout/copy/scratch-copy.ts";
import { findRepository } from "../checkout/repository.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import type { Service } from "./service.ts";

export interface Trial {
	startedAt: number;
	output(): string;
	/** Absent while it runs. */
	result?: CheckResult;
}

/** By plan file. */
const all = new Map<string, { trials: Map<string, Trial>; running?: AbortController; ended?: Promise<void> }>();

export function trialOf(file: string, command: string): Trial | undefined {
	return all.get(file)?.trials.get(command);
}

export async function trialsEnded(file: string): Promise<void> {
	await all.get(file)?.ended;
}

export function stopTrials(file: string): void {
	all.get(file)?.running?.abort();
}

/**
 * Starts trying the commands, one after another. `inCopy` runs them in a throwaway copy of the work tree, which there is
 * only in git.
 */
export function startTrials(service: Service, file: string, commands: string[], inCopy: boolean): void {
	const { workspace, shell } = service;
	const entry = all.get(file) ?? { trials: new Map<string, Trial>() };
	if (entry.running) throw new GroundworkError("conflict", "A check of this plan is being tried already.");
	const running = new AbortController();
	all.set(file, Object.assign(entry, { running }));

	const left = [...new Set(commands)];
	const begin = (command: string): Trial => {
		const trial: Trial = { startedAt: Date.now(), output: () => "" };
		entry.trials.set(command, trial);
		return trial;
	};
	const tryAll = async (place: Place): Promise<void> => {
		for (const command of [...left]) {
			const trial = begin(command);
			const onOutput = (read: () => string): void => {
				trial.output = read;
			};
			const timeoutSeconds = workspace.settings.checkTimeoutSeconds;
			trial.result = await runCheck(command, { ...place, timeoutSeconds, signal: running.signal, onOutput });
			left.shift();
		}
	};
	const run = async (): Promise<void> => {
		const place = { cwd: workspace.root, shell };
		const project = inCopy ? await findRepository(workspace.root) : undefined;
		await (project ? inScratchCopy({ project, place }, asItIs(), tryAll) : tryAll(place));
	};

	for (const command of left) entry.trials.delete(command);
	if (left[0]) begin(left[0]);
	entry.ended = run()
		.catch((error: unknown) => {
			const [command = ""] = left;
			const outcome = running.signal.aborted ? "stopped" : `could not start: ${describeError(error)}`;
			begin(command).result = { command, passed: false, outcome, output: "", ms: 0 };
		})
		.finally(() => {
			entry.running = undefined;
		});
}
