// Saves the plans that the agent gives while planning: by `write`, by `edit` or in a reply. What it gets wrong goes
// back to it once, and what it then leaves unapplied is put to the user. A turn here runs until the agent settles.
import { existsSync, statSync } from "node:fs";
import path from "node:path";
import { editPlan, readPlan } from "../plan/file.ts";
import { createPlan } from "../plan/folder.ts";
import { carryOver, keepIdsInPlace, quoteWithIds } from "../plan/ids.ts";
import { EXPECTED_SHAPE, type Plan, parsePlan } from "../plan/parse.ts";
import { planInReply } from "../plan/reply.ts";
import { markSeen, readHistory } from "../plan/revisions.ts";
import { type Rewrite, rewritePlan } from "../plan/rewrite.ts";
import { planText } from "../plan/terms.ts";
import { displayPath, isInside } from "../workspace/paths.ts";
import { oneLine } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { DraftFile } from "./draft-files.ts";
import { planFaults } from "./plan-faults.ts";
import * as prompts from "./planning-prompts.ts";
import { notesOn, reasonFor, warningFor } from "./revision-messages.ts";
import { isSamePlan, judgeReply, judgeWrite, type Refusal } from "./revision-policy.ts";

/** At this many refused writes in a row, the agent is stopped. */
const MAX_REFUSALS = 3;
/** Each follow-up message costs a request. Two are enough for one refusal and one list of faults. */
const MAX_FOLLOW_UPS = 2;

export type WriteOutcome =
	| { kind: "allowed"; content: string }
	/** With `stop`, the agent is not asked again. */
	| { kind: "refused"; reason: string; stop: boolean };

export interface CallOutcome {
	/** The file that is now the session's plan. */
	saved?: string;
	/** What the call's result is to tell the agent. */
	message?: string;
	/** The edit was taken back. */
	isUndone?: boolean;
}

export interface Reply {
	text: string;
	/** It has no tool call, so the agent stops with it. */
	last: boolean;
	cutOff: boolean;
}

export interface TurnOutcome {
	/** There is a new or changed plan that the user has not seen. */
	needsReview: boolean;
	/** For the user: the plans that were refused, and that the agent did not mend. */
	warnings: string[];
}

/** A write or an edit that has started. */
interface Call extends DraftFile {
	tool: "write" | "edit";
	before?: Plan;
	/** What to tell the agent of the changes that were made to a write's content. */
	notes: string[];
}

interface Turn {
	isRevisionAsked: boolean;
	needsReview: boolean;
	/** After writing the file, a list in the reply is only a summary of it. */
	hasWritten: boolean;
	/** A plan that stood beside a tool call. It is saved if the agent then gives no other. */
	sketch?: Plan;
	/** The files that the agent made, each with its first modification time. */
	created: Map<string, number>;
	/** The last refusal, and how many there have been since a plan was saved. */
	refused?: { name: string; refusal: Refusal; count: number };
	/** What the agent is to be told about the plan in its last reply. */
	followUp?: string;
	followUpsSent: number;
	warnings: string[];
}

function newTurn(start: Partial<Turn> = {}): Turn {
	return {
		isRevisionAsked: false,
		needsReview: false,
		hasWritten: false,
		created: new Map(),
		followUpsSent: 0,
		warnings: [],
		...start,
	};
}

/** A bare list beside a tool call is how the agent means to explore. A title, files or checks make it a plan. */
function isWorkedOut({ title, steps }: Plan): boolean {
	return title !== "" || steps.some(({ files, checks }) => files.length || checks.length);
}

/** The start of a request, cut at a word between 40 and 70 characters. */
function titleFrom(request: string): string {
	return oneLine(request).replace(/^(.{40,70}?)(?:[ ,.].*)$|^(.{70}).+$/u, "$1$2");
}

/** One for each session. */
export class Drafting {
	#turn = newTurn();
	readonly #calls = new Map<string, Call>();
	/** By plan file, the faults that the agent has been told of. */
	readonly #toldFaults = new Map<string, Set<string>>();

	/** Starts a turn that revises the session's plan. With `review`, it needs one even if nothing changes. */
	startRevision({ review }: { review: boolean }): void {
		this.#turn = newTurn({ isRevisionAsked: true, needsReview: review });
	}

	/** Whatever plan the agent gives in the rest of this turn is meant as a revision of the session's. */
	expectRevision(): void {
		this.#turn.isRevisionAsked = true;
	}

	/** The user has seen the plan as it is. */
	markReviewed(): void {
		this.#turn.needsReview = false;
		this.#turn.created.clear();
	}

	/** The user sent another request within the turn. Its reply may hold a plan of its own. */
	startRequest(): void {
		this.#giveUpOnRefused();
		this.#turn.hasWritten = false;
		this.#turn.sketch = undefined;
		this.#turn.created.clear();
	}

	/** Gives the content that is to be written instead, or the refusal. Throws if either text is no readable plan. */
	beforeWrite(workspace: Workspace, id: string, target: DraftFile, content: string): WriteOutcome {
		const { file, kind } = target;
		const before = existsSync(file) ? readPlan(workspace, file) : undefined;

		// The file may be a plan after all, such as another tool's `tasks.md` beside a README.
		if (kind === "notes") {
			const replacesAnother = before?.steps.length && !isSamePlan(before, parsePlan(content));
			if (replacesAnother) return this.#refuseWrite(workspace, file, { kind: "other-plan" });
			return { kind: "allowed", content };
		}

		if (!before) {
			this.#calls.set(id, { ...target, tool: "write", notes: [] });
			return { kind: "allowed", content: carryOver(undefined, content, true) };
		}

		const verdict = judgeWrite(before, parsePlan(content), {
			isOwn: kind === "own",
			isRevisionAsked: this.#turn.isRevisionAsked,
			isUnseenDraft: this.#isUnseenDraft(workspace, file),
		});
		if (verdict.kind !== "revised") return this.#refuseWrite(workspace, file, verdict);

		this.#calls.set(id, { ...target, tool: "write", before, notes: notesOn(verdict.rewrite) });
		return { kind: "allowed", content: verdict.rewrite.text };
	}

	/** Gives the edits with each `oldText` as the file has it, since the agent may not know of the id comments. */
	beforeEdit<Edit extends { oldText: string }>(
		workspace: Workspace,
		id: string,
		target: DraftFile,
		edits: Edit[],
	): Edit[] {
		if (target.kind === "notes" || !existsSync(target.file)) return edits;

		const before = readPlan(workspace, target.file);
		this.#calls.set(id, { ...target, tool: "edit", before, notes: [] });
		return edits.map((edit) => ({ ...edit, oldText: quoteWithIds(before.text, edit.oldText) }));
	}

	/** Whether `afterCall` has anything to do for this call. */
	isWatching(id: string): boolean {
		return this.#calls.has(id);
	}

	async afterCall(workspace: Workspace, id: string, { failed }: { failed: boolean }): Promise<CallOutcome> {
		const call = this.#calls.get(id);
		this.#calls.delete(id);
		if (!call || failed) return {};

		const { file, before } = call;
		const name = displayPath(workspace.root, file);
		const notes = call.tool === "edit" && before ? await repairEdit(workspace, file, before) : call.notes;
		if (!notes) {
			this.#noteRefusal(name, { kind: "does-not-fit" });
			return { isUndone: true, message: prompts.finishedStepsDoNotFit(name) };
		}
		if (call.kind === "archived") return { message: notes.join("\n") };

		const plan = readPlan(workspace, file);
		if (!plan.steps.length) {
			const isMeantAsPlan = /^(readme|plan)\.md$/i.test(path.basename(file)) || before?.steps.length;
			return isMeantAsPlan ? { message: `No steps found in it yet. ${EXPECTED_SHAPE}` } : {};
		}

		this.#turn.hasWritten = true;
		return { saved: file, message: await this.#noteSaved(workspace, file, before, notes) };
	}

	/** The plan to save from a reply, if it ends the agent's work and there is one. */
	planToSave({ text, last, cutOff }: Reply): Plan | undefined {
		const turn = this.#turn;
		if (cutOff || turn.hasWritten) return undefined;

		const said = planInReply(text);
		if (!last) {
			if (said && isWorkedOut(said)) turn.sketch = said;
			return undefined;
		}

		const plan = said ?? turn.sketch;
		turn.sketch = undefined;
		return plan;
	}

	/**
	 * Merges a reply's plan into the session's, or saves it as a new one, which `request` names if it has no title.
	 * Gives the file that is now the session's plan; undefined if the reply was refused.
	 */
	async saveReply(
		workspace: Workspace,
		reply: Plan,
		{ file, pinned, request }: { file?: string; pinned?: string; request: string },
	): Promise<string | undefined> {
		const turn = this.#turn;
		const isActive = file && !isInside(workspace.archiveFolder, file);

		if (isActive) {
			const before = readPlan(workspace, file);
			const situation = { isRevisionAsked: turn.isRevisionAsked, pinned };
			let verdict = { kind: "new-plan" } as ReturnType<typeof judgeReply>;
			await editPlan(workspace, file, (now) => {
				verdict = judgeReply(now, reply, situation);
				return verdict.kind === "revised" ? verdict.rewrite.text : [];
			});

			if (verdict.kind === "revised") {
				turn.followUp = await this.#noteSaved(workspace, file, before, notesOn(verdict.rewrite));
				return file;
			}
			if (verdict.kind !== "new-plan") {
				const name = displayPath(workspace.root, file);
				const isFirst = this.#noteRefusal(name, verdict) === 1;
				turn.followUp = isFirst ? reasonFor(name, verdict, "reply") : undefined;
				return undefined;
			}
		}

		const title = titleFrom(request || (reply.steps[0]?.title ?? ""));
		const created = createPlan(workspace, carryOver(undefined, reply.text, true), title);
		turn.followUp = await this.#noteSaved(workspace, created, undefined, []);
		return created;
	}

	/** The message that sends the agent back to the plan in its reply, if one is due. */
	takeFollowUp(): string | undefined {
		const turn = this.#turn;
		const message = turn.followUp;
		turn.followUp = undefined;
		if (!message || turn.followUpsSent >= MAX_FOLLOW_UPS) return undefined;

		turn.followUpsSent++;
		// A list that mends faults is of the same plan. After a refusal, the agent may have meant another.
		if (!turn.refused) turn.isRevisionAsked = true;
		return message;
	}

	/** With `keepReview`, as after an interrupt, the review is also due at the end of the next turn. */
	endTurn({ keepReview }: { keepReview: boolean }): TurnOutcome {
		this.#giveUpOnRefused();
		const { needsReview, warnings } = this.#turn;

		this.#turn = newTurn({ needsReview: needsReview && keepReview });
		this.#calls.clear();
		return { needsReview, warnings };
	}

	/** The agent has moved on, so a refusal that still stands is for the user to know. */
	#giveUpOnRefused(): void {
		const turn = this.#turn;
		if (!turn.refused) return;

		turn.warnings.push(warningFor(turn.refused.name, turn.refused.refusal));
		turn.refused = undefined;
		turn.followUp = undefined;
	}

	#isUnseenDraft(workspace: Workspace, file: string): boolean {
		const createdAt = this.#turn.created.get(file);
		if (createdAt === undefined) return false;

		// It may have been shown on the board meanwhile. What is older belongs to a deleted plan of the same path.
		return !readHistory(workspace, file).seen.some(({ at }) => at >= createdAt);
	}

	#refuseWrite(workspace: Workspace, file: string, refusal: Refusal): WriteOutcome {
		const name = displayPath(workspace.root, file);
		const count = this.#noteRefusal(name, refusal);
		return { kind: "refused", reason: reasonFor(name, refusal, "write"), stop: count >= MAX_REFUSALS };
	}

	/** Gives how many refusals there have been in a row. */
	#noteRefusal(name: string, refusal: Refusal): number {
		const count = (this.#turn.refused?.count ?? 0) + 1;
		this.#turn.refused = { name, refusal, count };
		return count;
	}

	/** Gives what the agent is to be told about the saved plan: `notes`, and the faults that it has not heard of. */
	async #noteSaved(
		workspace: Workspace,
		file: string,
		before: Plan | undefined,
		notes: string[],
	): Promise<string | undefined> {
		const turn = this.#turn;
		const plan = readPlan(workspace, file);
		const differs = !before || planText(before) !== planText(plan);

		// A plan that was never in review is the user's own text, so the changes are shown against that.
		const isFirstChange = differs && !turn.needsReview && !readHistory(workspace, file).seen.length;
		if (isFirstChange && before?.steps.length) await markSeen(workspace, file, before);

		if (!before?.steps.length) turn.created.set(file, statSync(file).mtimeMs);
		turn.needsReview ||= differs;
		turn.refused = undefined;
		turn.followUp = undefined;

		const faults = [...notes, ...(differs ? await this.#newFaults(workspace, file, plan) : [])];
		return faults.length ? prompts.mendFaults(displayPath(workspace.root, file), faults) : undefined;
	}

	async #newFaults(workspace: Workspace, file: string, plan: Plan): Promise<string[]> {
		const faults = await planFaults(workspace, plan);
		const told = this.#toldFaults.get(file) ?? new Set();
		this.#toldFaults.set(file, new Set([...told, ...faults]));
		return faults.filter((fault) => !told.has(fault));
	}
}

/**
 * Puts back what an edit may not change, and gives what to tell the agent of that. If it cannot be put back, the whole
 * edit is undone and the result is undefined.
 */
async function repairEdit(workspace: Workspace, file: string, before: Plan): Promise<string[] | undefined> {
	let rewrite: Rewrite | undefined;
	await editPlan(workspace, file, ({ text }) => {
		rewrite = rewritePlan(before, keepIdsInPlace(before, text));
		return rewrite?.text ?? before.text;
	});
	return rewrite && notesOn(rewrite);
}
