// What a person does with finished work, and with a plan's checks.
import { requirePlan } from "../plan/folder.ts";
import { checksOfPlan, trialsEnded, tryChecks } from "../service/checks.ts";
import { describeCommit, vouchFor } from "../service/commits.ts";
import { resumeRun } from "../service/execute.ts";
import { handOffOf } from "../service/handoff.ts";
import { acceptDoubts, askForReview, commentOnWork, commitWork } from "../service/handoff-decisions.ts";
import { describeDiff } from "../service/handoff-report.ts";
import { describeMerged, mergeRun } from "../service/merge.ts";
import { describeCheck } from "../service/report.ts";
import { getRun } from "../service/runs.ts";
import { serviceOfRun } from "../service/service.ts";
import { clip } from "../workspace/text.ts";
import { print, printJson, warn } from "./output.ts";
import { CLI, currentService, type Flags, show, waitFor } from "./run-actions.ts";

export async function handOff(id: string, flags: Flags & { unfold?: boolean; review?: boolean }): Promise<void> {
	const service = await serviceOfRun(id, CLI);
	if (flags.review) {
		await askForReview(service, id);
		return waitFor(service, await resumeRun(service, id), flags);
	}

	const found = await handOffOf(service, id);
	await show(service, await getRun(service, id), flags, { handOff: found, unfold: flags.unfold });
	if (!flags.json && found.files?.length) print(`\n${describeDiff(found.files, flags)}`);
}

export async function comment(id: string, text: string, flags: Flags & { on?: string }): Promise<void> {
	const service = await serviceOfRun(id, CLI);
	const [, path, line] = /^(.+?)(?::(\d+))?$/.exec(flags.on ?? "") ?? [];
	await commentOnWork(service, id, [{ path, line: line ? Number(line) : undefined, text }]);
	await waitFor(service, await resumeRun(service, id), flags);
}

export async function accept(id: string, flags: Flags): Promise<void> {
	const service = await serviceOfRun(id, CLI);
	await show(service, await acceptDoubts(service, id), flags);
}

export async function commit(id: string, flags: Flags & { message?: string }): Promise<void> {
	const service = await serviceOfRun(id, CLI);
	const made = await commitWork(service, id, {
		message: flags.message,
		vouch: vouchFor(flags.all),
	});
	for (const { message } of (await getRun(service, id)).doubts) warn(`! Still in doubt: ${message}`);
	if (flags.json) printJson({ commit: made.hash, notes: made.notes });
	else print(describeCommit(made));
	if ((await handOffOf(service, id)).unsure.length) warn(`→ groundwork commit ${id} --all`);
}

export async function merge(id: string, flags: Flags): Promise<void> {
	const service = await serviceOfRun(id, CLI);
	const merged = await mergeRun(service, id, {
		onCheck: (command) => warn(`  on the result: $ ${clip(command, 200)}`),
	});
	if (flags.json) printJson(merged);
	else print(describeMerged(merged));
}

export async function checks(plan: string, flags: Flags & { try?: boolean }): Promise<void> {
	const service = await currentService();
	const file = requirePlan(service.workspace, plan, process.cwd());
	if (flags.try) await tryChecks(service, await checksOfPlan(service, file));
	await trialsEnded(file);

	const found = (await checksOfPlan(service, file)).checks;
	if (flags.json) return printJson(found);
	for (const check of found) {
		const output = check.running?.output ?? check.latest?.output;
		print(
			`${(check.step ? `step ${check.step}` : "at end").padEnd(8)}$ ${check.command}\n        ${describeCheck(check)}`,
		);
		if (output) print(output.replace(/^/gm, "        | "));
	}
	if (!found.length) print("This plan has no checks.");
}
