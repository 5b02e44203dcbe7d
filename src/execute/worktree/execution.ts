// Drives the step loop in a worktree with nobody watching: a fresh agent and a commit for each step, then the
// verification. Progress is kept in a copy of the plan beside the worktree, so the user's checkout is never written.
import { existsSync } from "node:fs";
import path from "node:path";
import { type CheckResult, runCheck } from "../../checkout/check.ts";
import { Worktree } from "../../checkout/worktree.ts";
import type { Agent } from "../../models/agent.ts";
import { setStepState } from "../../plan/edit.ts";
import { editPlan, readSteps } from "../../plan/file.ts";
import { carryOver } from "../../plan/ids.ts";
import { findStep, type Plan, parsePlan, type Step } from "../../plan/parse.ts";
import { approvePlan } from "../../plan/revisions.ts";
import { readMarkers } from "../../run/markers.ts";
import { focusedStep, hookRefused, stepKickoff, UNATTENDED_RULES } from "../../run/prompts.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { git, splitNul } from "../../workspace/git.ts";
import { displayPath, realPath } from "../../workspace/paths.ts";
import { writeAtomic } from "../../workspace/records.ts";
import { oneLine } from "../../workspace/text.ts";
import { openWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { setStateByHand } from "../by-hand.ts";
import { changeJournal, noteStep, readJournal } from "../journal.ts";
import { StepLoop } from "../loop.ts";
import { type ExecResult, planCopy } from "./result.ts";

export interface ExecutionOptions {
	workspace: Workspace;
	/** The approved plan. */
	text: string;
	/** A folder of this execution's own, outside the checkout. */
	folder: string;
	branch: string;
	testCmd?: string;
	openPullRequest?: boolean;
	signal: AbortSignal;
	startAgent(cwd: string, top: string): Promise<Agent>;
	/** Wraps the work on each step, and on the verification. */
	task(label: string, work: () => Promise<string>): Promise<unknown>;
	onProgress(detail: string): void;
	onResult(result: ExecResult): void;
}

const MAX_REFUSALS = 3;
const SET_UP_SECONDS = 1800;
const UNWATCHED = `You are in a git worktree of your own, and nobody is there to answer questions. Change nothing \
outside it. Do not commit, push or switch branches: Groundwork commits each step. It began as a fresh \
checkout, so if dependencies are missing, install them as the project does.`;

async function setUp(cwd: string, { workspace, signal, onProgress }: ExecutionOptions): Promise<void> {
	const command = workspace.settings.worktreeSetup;
	if (!command) return;
	onProgress("preparing the worktree");
	const { passed, outcome, output } = await runCheck(command, { cwd, timeoutSeconds: SET_UP_SECONDS, signal });
	if (!passed) throw new GroundworkError("invalid", `The worktreeSetup command failed (${outcome}):\n${output}`);
}

class Execution {
	readonly #options: ExecutionOptions;
	readonly #tree: Worktree;
	readonly #workspace: Workspace;
	readonly #file: string;
	readonly #result: ExecResult;
	/** The latest check, if it failed. */
	#failure = "";

	constructor(options: ExecutionOptions, tree: Worktree, workspace: Workspace, note?: string) {
		this.#options = options;
		this.#tree = tree;
		this.#workspace = workspace;
		this.#file = planCopy(workspace.store);
		const testGate = { ran: false, passed: false, output: "" };
		this.#result = { mode: "patch", branch: tree.branch, worktree: tree.top, testGate, repairs: 0, note };
	}

	async run(): Promise<void> {
		const { task, onProgress, onResult, openPullRequest, signal } = this.#options;
		try {
			await this.#takePlan();
			await this.#commit();
			for (let step = this.#next; step; step = this.#next) {
				onProgress(`step ${step.number}/${this.#plan.steps.length}: ${step.title}`);
				await task(`step ${step.number}`, () => this.#drive(step));
			}
			await this.#tree.commit("Keep what an earlier, unfinished try changed");
			onProgress("verifying");
			await task("verification", () => this.#drive());
			this.#result.testGate.passed = this.#result.testGate.ran;
		} finally {
			await this.#publish();
		}
		if (openPullRequest) {
			onProgress("opening a pull request");
			const { title, text } = this.#plan;
			const prUrl = await this.#tree.openPullRequest(title || this.#tree.branch, text, signal);
			Object.assign(this.#result, { mode: "pr", prUrl });
		}
		const ignored = await this.#tree.ignoredWork(
			this.#plan.steps.flatMap(({ files }) => files.map((file) => file.path)),
		);
		await (ignored.length ? this.#tree.detach() : this.#tree.remove());
		const kept = ignored.length ? `Git ignores ${ignored.join(", ")}, so that work is only in the worktree.` : "";
		const note = [this.#result.note, kept].filter(Boolean).join(" ") || undefined;
		onResult({ ...this.#result, note, worktree: kept ? this.#tree.top : undefined });
	}

	get #plan(): Plan {
		return readSteps(this.#workspace, this.#file);
	}

	get #next(): Step | undefined {
		return this.#plan.steps.find(({ state }) => state === "open");
	}

	/** Makes the plan's copy, or brings it back to the approved text. Ticks stay; what the loop blocked is open again. */
	async #takePlan(): Promise<void> {
		const { text } = this.#options;
		const [workspace, file] = [this.#workspace, this.#file];
		if (existsSync(file)) await editPlan(workspace, file, (now) => carryOver(now, text, true));
		else writeAtomic(file, text);
		// The text is the user's, and so are its ticks.
		const ticked = parsePlan(text).steps.map(({ state }) => state === "done");
		await editPlan(workspace, file, (now) =>
			now.steps.flatMap((step, index) => (ticked[index] ? setStepState(now, step, "done") : [])),
		);
		await approvePlan(workspace, file, this.#plan);
		this.#result.testGate.ran = Object.values(readJournal(workspace, file).steps).some(
			({ results }) => results?.length,
		);
	}

	/** Works on one step, or without one on the verification, until the loop is content. Gives the agent's last words. */
	async #drive(step?: Step): Promise<string> {
		const { signal, startAgent } = this.#options;
		const loop = new StepLoop(this.#workspace, this.#file, {
			step: step?.id,
			finalCheck: this.#options.testCmd || undefined,
			onCheck: ({ results }) => this.#note(results),
		});
		await loop.begin();
		let agent: Agent | undefined;
		let refusals = 0;
		const tell = async (message = ""): Promise<string> => {
			const parts = agent ? [message] : [step && this.#kickoff(step), message, UNWATCHED, UNATTENDED_RULES];
			agent ??= await startAgent(this.#tree.root, this.#tree.top);
			this.#tree.beforeAgent();
			await loop.beforeTools();
			const text = await agent.prompt(parts.filter(Boolean).join("\n\n"));
			loop.tracker.record();
			this.#tree.noteWritten(agent.written);
			return text;
		};
		try {
			// A reply that was paid for is judged again after a crash, and not asked for again.
			const earlier = readJournal(this.#workspace, this.#file).steps[step?.id ?? ""]?.unjudged;
			for (let text = step ? (earlier ?? (await tell())) : ""; ; ) {
				await this.#keepReply(step, text);
				await loop.judge({ text: step ? await this.#withClaim(step, text) : text, last: true, signal });
				await this.#keepReply(step, undefined);
				const decision = loop.decide();
				if (decision.kind === "step-done" || decision.kind === "complete") {
					const refusal = await (step ? this.#commit() : this.#tree.commit("Make the plan's verification pass"));
					if (!refusal) return text;
					if (++refusals === MAX_REFUSALS)
						throw new GroundworkError("invalid", `A git hook refused the commit ${refusals} times.\n${refusal}`);
					text = await tell(hookRefused(refusal, step));
					continue;
				}
				if (decision.kind !== "continue") {
					const reason = decision.kind === "approval" ? "the agent changed the plan" : decision.reason;
					const where = step && !reason.startsWith("step") ? ` at step ${step.number}` : "";
					const detail = this.#failure || (text && `\nThe agent said: ${oneLine(text).slice(-400)}`);
					throw new GroundworkError("invalid", `The execution stopped${where}: ${reason}.${detail}`);
				}
				text = await tell(decision.message);
			}
		} finally {
			agent?.dispose();
			await loop.end();
		}
	}

	async #keepReply(step: Step | undefined, unjudged: string | undefined): Promise<void> {
		const id = step?.id;
		if (id) await changeJournal(this.#workspace, this.#file, (journal) => noteStep(journal, id, { unjudged }));
	}

	#kickoff(step: Step): string {
		const name = displayPath(this.#tree.root, this.#file);
		const journal = readJournal(this.#workspace, this.#file);
		return `${stepKickoff(name, this.#plan, step, journal)}\n\n${focusedStep(step, "act")}`;
	}

	/** An agent that was given one step, changed files and stopped without a marker that fits has in effect claimed it. */
	async #withClaim(step: Step, text: string): Promise<string> {
		const { done, blocked, replan, asks } = readMarkers(text);
		const claimsOpenStep = done.some((name) => findStep(this.#plan, name)?.state === "open");
		const saysOtherwise = claimsOpenStep || blocked.length > 0 || replan || asks;
		return saysOtherwise || !(await this.#tree.hasChanges()) ? text : `[DONE:${step.number}]\n${text}`;
	}

	#note(results: CheckResult[] = []): void {
		const last = results.at(-1);
		if (!last) return;
		this.#result.testGate = { ran: true, passed: false, cmd: last.command, output: last.output };
		this.#result.repairs += Number(!last.passed);
		this.#failure = last.passed ? "" : `\n$ ${last.command}\n${last.output.slice(-1000)}`;
	}

	/** Commits the finished steps that are not committed yet. If a hook refuses, they are open again. */
	async #commit(): Promise<string | undefined> {
		const { finished } = readJournal(this.#workspace, this.#file);
		const ids = finished.flatMap(({ steps, accepted }) => (accepted ? [] : steps));
		const steps = this.#plan.steps.filter(({ id = "", state }) => ids.includes(id) && state === "done");
		const refusal = steps.length ? await this.#tree.commit(steps.map(({ title }) => title).join("\n\n")) : undefined;
		for (const step of refusal ? steps : []) await setStateByHand(this.#workspace, this.#file, step, "open");
		await changeJournal(this.#workspace, this.#file, (journal) => {
			for (const entry of journal.finished) entry.accepted = true;
		});
		await this.#publish();
		return refusal;
	}

	async #publish(): Promise<void> {
		await this.#tree.savePatch();
		this.#result.patchPath = this.#tree.patch;
		this.#options.onResult(structuredClone(this.#result));
	}
}

/** What the user's checkout has and a worktree lacks. */
async function describeLacks(
	{ workspace: { root, settings }, text }: ExecutionOptions,
	top: string,
): Promise<string | undefined> {
	const [dirty, others] = await Promise.all([
		git(root, ["status", "--porcelain", "--untracked-files=no"]),
		git(root, ["ls-files", "-z", "--others", "--exclude-standard"]),
	]);
	const named = new Set(parsePlan(text).steps.flatMap(({ files }) => files.map((file) => file.path)));
	const untracked = splitNul(others).filter((file) => named.has(file));
	const lacks = [
		dirty && "your uncommitted changes",
		untracked.length && `the untracked ${untracked.join(", ")}`,
		!settings.worktreeSetup && existsSync(path.join(top, ".gitmodules")) && "submodules, which worktreeSetup can fetch",
	].filter(Boolean);
	return lacks.length ? `The worktree starts from your last commit, without ${lacks.join(", or ")}.` : undefined;
}

/** Throws if the plan cannot be finished. The worktree is then kept, and the same call goes on from there. */
export async function executeInWorktree(options: ExecutionOptions): Promise<void> {
	const { root: source, settings } = options.workspace;
	const folder = realPath(options.folder);
	const tree = await Worktree.open({ source, folder, branch: options.branch, setUp: (root) => setUp(root, options) });
	const workspace = { ...(await openWorkspace(tree.root)), settings, store: folder };
	await new Execution(options, tree, workspace, await describeLacks(options, tree.top)).run();
}
