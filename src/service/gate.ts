// The gate, where a panel's run ends in a person's decision. An approved plan becomes an ordinary plan file.
import { existsSync } from "node:fs";
import path from "node:path";
import { approvalObstacle, approvePlan } from "../plan/approval.ts";
import { readPlan } from "../plan/file.ts";
import { createPlan, planName } from "../plan/folder.ts";
import { rememberPlan } from "../plan/identity.ts";
import { readConfig } from "../run/config.ts";
import type { Decision } from "../run/events.ts";
import { shortId } from "../run/ids.ts";
import type { Run } from "../run/run.ts";
import type { RunLog } from "../run/store.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { resolvePath } from "../workspace/paths.ts";
import { writePrivate } from "../workspace/records.ts";
import { redactLikelyKeys } from "../workspace/redact.ts";
import { decide } from "./launch.ts";
import { viewRun } from "./plans.ts";
import type { Service } from "./service.ts";

const MAX_NOTE_CHARACTERS = 10_000;

export function requireShortNote(note: string): void {
	if (note.length > MAX_NOTE_CHARACTERS)
		throw new GroundworkError("invalid", `A note may have at most ${MAX_NOTE_CHARACTERS} characters.`);
}

async function savePlan({ workspace, by }: Service, log: RunLog): Promise<string> {
	let file: string;
	try {
		if (!existsSync(workspace.root)) throw new Error(`the project's folder, ${workspace.root}, is gone.`);
		file = createPlan(workspace, log.state.run.plan?.text ?? "");
	} catch (error) {
		const id = shortId(log.id);
		const advice = `\`groundwork status ${id}\` shows it, and executing it tries again.`;
		throw new GroundworkError(
			"invalid",
			`Run ${id} is approved, but its plan is not saved: ${describeError(error)} ${advice}`,
		);
	}
	await log.append({ type: "saved", by, plan: rememberPlan(workspace, file), planFile: file });

	// A plan with open questions is approved once they have been answered.
	const plan = readPlan(workspace, file);
	if (!approvalObstacle(plan)) await approvePlan(workspace, file, plan);
	return file;
}

async function exportPlan({ by }: Service, log: RunLog, file: string): Promise<void> {
	const folder = resolvePath(process.cwd(), readConfig().exportFolder);
	const exportFile = path.join(folder, `${planName(file)}-${shortId(log.id)}.md`);
	try {
		writePrivate(exportFile, log.state.run.plan?.text ?? "");
		await log.append({ type: "saved", by, exportFile });
	} catch (error) {
		await log.append({
			type: "saved",
			by,
			warning: `The plan was not exported (PI_PLAN_DIR): ${describeError(error)}`,
		});
	}
}

/** Makes an approved run's plan file and its exported copy, unless it has them. A full disk may have come between. */
export async function keepPlan(service: Service, log: RunLog): Promise<void> {
	const { planFile, exportFile } = log.state.run;
	const file = planFile ?? (await savePlan(service, log));
	if (!exportFile) await exportPlan(service, log, file);
}

export async function approveRun(service: Service, id: string): Promise<Run> {
	// A malformed variable must not leave the run approved and its plan unsaved.
	readConfig();
	const log = await service.store.open(id, service.workspace.id);
	await decide(service, log, { type: "approved" }, "approve");
	await keepPlan(service, log);
	return viewRun(service, log);
}

export function rejection(note = ""): Decision {
	requireShortNote(note);
	return { type: "rejected", note: redactLikelyKeys(note.trim()) || undefined };
}

/** The note informs this project's later runs. */
export async function rejectRun(service: Service, id: string, note?: string): Promise<Run> {
	const log = await service.store.open(id, service.workspace.id);
	await decide(service, log, rejection(note), "reject");
	return viewRun(service, log);
}

export function requireWords(text: string): string {
	requireShortNote(text);
	if (text.trim()) return text.trim();
	throw new GroundworkError("invalid", "Say what the agent should know: the text is empty.");
}
