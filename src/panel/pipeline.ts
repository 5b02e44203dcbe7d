// Fan out, synthesize, verify, repair, gate. Once there is one draft, a later failure costs quality but not the plan:
// it becomes a note at the gate. Run again over the same log, this makes no call that had finished.

import type { Caller } from "../models/caller.ts";
import type { Job } from "../run/job.ts";
import type { Run, Score, Verification } from "../run/run.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { count } from "../workspace/text.ts";
import { askFor, type Panel, perform, Unusable } from "./conversation.ts";
import { type Draft, renderDraft } from "./draft.ts";
import { gatherEvidence } from "./evidence.ts";
import { readScore } from "./judge.ts";
import { mistakenPaths } from "./mistakes.ts";
import { applyRepair, applySynthesis, listDrafts, listPlan, readDraft } from "./patch.ts";
import * as prompts from "./prompts.ts";
import { objections, tally } from "./tally.ts";
import { readVote } from "./verdict.ts";

const REMEMBERED_NOTES = 10;

function firstLenses<Lens extends string>(table: Record<Lens, string>, width: number): Lens[] {
	return (Object.keys(table) as Lens[]).slice(0, width);
}

class Pipeline {
	readonly warnings: string[] = [];
	readonly #panel: Panel;
	readonly #job: Job;
	readonly #prompt: string;

	constructor(panel: Panel) {
		this.#panel = panel;
		this.#job = panel.job;
		this.#prompt = panel.job.log.state.request.prompt;
	}

	async plan(): Promise<{ text: string; verification: Verification }> {
		let draft = await this.#synthesize(await this.#fanOut());
		for (let repairs = 0; ; repairs++) {
			const text = renderDraft(draft);
			const verification = await this.#verify(text, repairs);
			const mayRepair = verification.verdict === "unsound" && repairs < this.#job.config.panel.rounds;
			const repaired = mayRepair && (await this.#repair(draft, verification));
			if (!repaired) return { text, verification };
			draft = repaired;
		}
	}

	/** The panel's plan, and one plain planner's if that is asked for, before the same judge. */
	async score(text: string): Promise<Run["scores"]> {
		await this.#progress("judging");
		const plain = async (): Promise<Score> => {
			const label = { name: "baseline", stage: "baseline" } as const;
			const reply = await perform(this.#panel, "planner", label, (ask) => ask(prompts.plan()));
			return this.#judge("baseline", renderDraft(readDraft(reply, this.#prompt)));
		};
		const [panel, baseline] = await Promise.all([
			this.#judge("panel", text),
			this.#job.log.state.request.baseline ? this.#survive("The baseline failed", plain) : undefined,
		]);
		return { panel, baseline };
	}

	async #fanOut(): Promise<Draft[]> {
		const lenses = firstLenses(prompts.PLANNER_LENSES, this.#job.config.panel.planners);
		let ended = 0;
		await this.#progress(`planning 0/${lenses.length}`);
		const replies = await Promise.all(
			lenses.map(async (lens) => {
				const draft = await this.#survive(`Lost the ${lens} planner`, async () => {
					const label = { name: `plan:${lens}`, stage: "plan", lens } as const;
					return readDraft(
						await perform(this.#panel, "planner", label, (ask) => ask(prompts.plan(lens))),
						this.#prompt,
					);
				});
				await this.#progress(`planning ${++ended}/${lenses.length}`);
				return draft;
			}),
		);
		const drafts = replies.filter((draft) => draft !== undefined);
		if (drafts.length > 0) return drafts;
		const reasons = new Set(this.warnings.map((warning) => warning.slice(warning.indexOf(":") + 2)));
		throw new GroundworkError("invalid", `All planners failed. ${[...reasons].join(" ")}`);
	}

	async #synthesize(drafts: Draft[]): Promise<Draft> {
		const best = drafts.reduce((a, b) => (a.isProse && !b.isProse ? b : a));
		if (drafts.length === 1 && !best.isProse) return best;
		await this.#progress(`synthesizing ${count(drafts.length, "draft")}`);
		const read = (reply: string): Draft => applySynthesis(drafts, reply);
		const combined = await this.#survive("The synthesis failed, so this is one planner's draft", async () => {
			const label = { name: "synthesize", stage: "synthesize" } as const;
			const reply = await perform(this.#panel, "synthesizer", label, (ask) =>
				askFor(ask, prompts.synthesize(listDrafts(drafts)), read).catch(async (error: unknown) => {
					if (!(error instanceof Unusable)) throw error;
					const prose = await ask(prompts.SYNTHESIZE_IN_PROSE);
					if (!best.isProse) read(prose);
					return prose;
				}),
			);
			try {
				return read(reply);
			} catch {
				return readDraft(reply, this.#prompt);
			}
		});
		return combined ?? best;
	}

	async #verify(text: string, repairs: number): Promise<Verification> {
		const round = repairs + 1;
		await this.#progress(round > 1 ? `verifying, round ${round}` : "verifying");
		const votes = firstLenses(prompts.VERIFIER_LENSES, this.#job.config.panel.verifiers).map((lens) =>
			this.#survive(`Lost the ${lens} verifier${round > 1 ? ` in round ${round}` : ""}`, async () => {
				const label = { name: `verify:${lens}:${round}`, stage: "verify", lens, round } as const;
				const read = (reply: string) => readVote(lens, reply);
				return read(
					await perform(this.#panel, "verifier", label, (ask) => askFor(ask, prompts.verify(text, lens), read)),
				);
			}),
		);
		const [mistakes, cast] = await Promise.all([mistakenPaths(this.#panel.repo, text), Promise.all(votes)]);
		return tally(
			cast.filter((vote) => vote !== undefined),
			mistakes,
			repairs,
		);
	}

	async #repair(draft: Draft, verification: Verification): Promise<Draft | undefined> {
		const round = verification.rounds + 1;
		await this.#progress(`repairing, round ${round}`);
		return this.#survive("The repair failed", async () => {
			const label = { name: `repair:${round}`, stage: "repair", round } as const;
			const read = (reply: string): Draft => applyRepair(draft, reply);
			const text = prompts.repair(listPlan(draft), objections(verification));
			return read(await perform(this.#panel, "repairer", label, (ask) => askFor(ask, text, read)));
		});
	}

	async #judge(lens: string, text: string): Promise<Score> {
		const label = { name: `judge:${lens}`, stage: "judge", lens } as const;
		const question = prompts.judge(text, this.#job.log.state.request.rubric);
		const reply = await perform(this.#panel, "judge", label, (ask) => askFor(ask, question, readScore));
		return { ...readScore(reply), mistakenPaths: (await mistakenPaths(this.#panel.repo, text)).length };
	}

	async #survive<T>(loss: string, work: () => Promise<T>): Promise<T | undefined> {
		try {
			return await work();
		} catch (error) {
			this.#job.signal.throwIfAborted();
			this.warnings.push(`${loss}: ${describeError(error)}`);
			return undefined;
		}
	}

	#progress(detail: string): Promise<void> {
		return this.#job.report({ type: "progress", detail });
	}
}

export async function runPipeline(job: Job, caller: Caller): Promise<void> {
	const { prompt, seedPlan, mode } = job.log.state.request;
	await job.report({ type: "progress", detail: "gathering evidence" });
	const { repo, evidence } = await gatherEvidence(job);
	const rejected = await job.store.rejected(job.workspace.id, REMEMBERED_NOTES);
	const notes = rejected.flatMap(({ state: { run } }) =>
		run.rejectNote ? { prompt: run.prompt, note: run.rejectNote } : [],
	);
	const request = prompts.request(prompt, seedPlan, notes);
	const pipeline = new Pipeline({ job, caller, repo, systemPrompt: prompts.system(evidence), request });
	const { text, verification } = await pipeline.plan();
	const scores = mode === "eval" ? await pipeline.score(text) : undefined;
	const [{ name, provider }] = caller.route("planner");
	const model = job.log.state.run.tasks.find((task) => task.state === "done")?.model ?? name;
	const plan = { text, model, provider, createdAt: Date.now() };
	await job.report({ type: "gate", plan, verification, warnings: pipeline.warnings, scores });
}
