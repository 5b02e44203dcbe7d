// Shows the project's unfinished runs in the footer and a widget, and offers each gate once, when the user is free.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Run, RunAgent, RunningCheck, RunUpdate } from "../../run/run.ts";
import type { RunLog } from "../../run/store.ts";
import { headlineOf } from "../../service/handoff-report.ts";
import { summarizeRun } from "../../service/plans.ts";
import { CLOCK_MS, describeAgent, describeResult, describeRunning, lastLines } from "../../service/report.ts";
import { getRun, isUnfinished, isWorking, openRun, shortId } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { clip } from "../../workspace/text.ts";
import { serviceOf } from "../service.ts";
import type { Session } from "../session.ts";
import { offerGate } from "./gate.ts";

interface Watched {
	run: Run;
	/** The latest words of each stage so far. */
	trail: string[];
	/** Kept open once it is executed, for its agents and the check that is running. */
	log?: RunLog;
	check?: RunningCheck;
	agents: RunAgent[];
	unfollow(): void;
}

const KEY = "groundwork-ultraplan";
const MAX_WIDGET_RUNS = 3;
const MAX_WIDGET_AGENTS = 6;
/** Shared by the sessions of one Pi on purpose: a gate that was put off does not come back with `/new`, nor does a notice. */
const offered = new Set<string>();
const announced = new Set<string>();

/** A run in a Pi session is shown there. */
const isFollowed = (run: Run): boolean => isUnfinished(run) && (run.way ?? "unattended") === "unattended";

function widgetLines({ run, trail, check, agents }: Watched): string[] {
	const title = `◇ ${shortId(run.sessionId)} ${clip(run.prompt, 46)}`;
	const ofCheck = check ? [describeRunning(check), ...lastLines(check.output, 1)].map((line) => clip(line, 100)) : [];
	const stages = clip(trail.slice(-3).join(" → "), 100);
	if (!agents.length) return [title, ...(check ? ofCheck : [stages]).map((line) => `  ${line}`)];

	// Those that need the user come first, and are never the ones left off.
	const sorted = agents.toSorted((a, b) => Number(b.state === "waiting") - Number(a.state === "waiting"));
	const shown = sorted.slice(0, agents.length > MAX_WIDGET_AGENTS ? MAX_WIDGET_AGENTS - 1 : undefined);
	// With one agent there is room for its check, which then has lines of its own.
	const hasCheckLines = agents.length === 1 && check !== undefined;
	const lines = [
		...shown.map((agent) =>
			describeAgent(hasCheckLines ? { ...agent, activity: "" } : agent, (process.stdout.columns ?? 100) - 6),
		),
		...(agents.length > shown.length ? [`and ${agents.length - shown.length} more`] : []),
		...(hasCheckLines ? ofCheck : []),
	];
	return [`${title} · ${clip(trail.at(-1) ?? "", 20)} · /plan:agents`, ...lines.map((line) => `  ${line}`)];
}

export class Monitor {
	readonly #session: Session;
	readonly #watched = new Map<string, Watched>();
	readonly #seen = new Set<string>();
	#isOffering = false;
	/** Draws again while an agent works or a check runs, for the clocks and the output. */
	#tick?: NodeJS.Timeout;

	constructor(session: Session) {
		this.#session = session;
		session.pi.on("session_shutdown", () => {
			clearTimeout(this.#tick);
			for (const { unfollow } of this.#watched.values()) unfollow();
		});
	}

	/** Takes up the runs among `ids` that are new, and offers a gate if one waits and the user is free. */
	async discover(ctx: ExtensionContext, ids: string[], isAsking: () => boolean): Promise<void> {
		const service = await serviceOf(this.#session, ctx);
		for (const id of ids.filter((each) => !this.#seen.has(each))) {
			try {
				const run = await getRun(service, id);
				this.watch(ctx, service, run);
				// It may have come to need the user while no Pi was open.
				if (run.waiting && isFollowed(run) && !announced.has(id)) await this.#announce(ctx, run);
			} catch {
				// A damaged run hides no other, and one that is only being created is found next time.
			}
		}
		const waiting = [...this.#watched.values()].find(
			({ run }) => run.status === "awaiting_approval" && !offered.has(run.sessionId),
		);
		const isBusy = !ctx.isIdle() || ctx.hasPendingMessages() || this.#session.state.mode.kind === "executing";
		if (waiting && !isBusy && !isAsking() && !this.#isOffering && ctx.ui.getEditorText() === "")
			await this.#session.attempt(ctx, () => this.offer(ctx, waiting.run));
	}

	async offer(ctx: ExtensionContext, run: Run): Promise<void> {
		offered.add(run.sessionId);
		this.#isOffering = true;
		try {
			await offerGate(this.#session, ctx, run);
		} finally {
			this.#isOffering = false;
			// A gate that went with its session was not put off.
			if (this.#session.closed) offered.delete(run.sessionId);
		}
	}

	/** Says whether a gate is to be offered when the user is next free. */
	markOffered(id: string, isOffered: boolean): void {
		if (isOffered) offered.add(id);
		else offered.delete(id);
	}

	watch(ctx: ExtensionContext, service: Service, run: Run): void {
		const id = run.sessionId;
		this.#seen.add(id);
		if (!ctx.hasUI || this.#session.closed || this.#watched.has(id) || !isFollowed(run)) return;
		const onUpdate = (update: RunUpdate) => void this.#update(ctx, service, update).catch(() => {});
		this.#watched.set(id, {
			run,
			agents: [],
			trail: [run.progress ?? "starting"],
			unfollow: service.store.follow(id, onUpdate, run.seq),
		});
		this.#draw(ctx);
		this.#showWork(ctx, service).catch(() => {});
	}

	async #showWork(ctx: ExtensionContext, service: Service): Promise<void> {
		const executing = [...this.#watched.values()].filter(({ run }) => run.status === "executing");
		for (const watched of executing) {
			watched.log ??= await openRun(service, watched.run.sessionId);
			await watched.log.refresh();
			const { check, agents, status } = summarizeRun(service, watched.log);
			const isWaiting = (some: RunAgent[], step: string): boolean =>
				some.some((agent) => agent.step === step && agent.state === "waiting");
			const needy = agents.filter(({ step }) => isWaiting(agents, step) && !isWaiting(watched.agents, step));
			Object.assign(watched, { check, agents });

			// If no other is at work the run pauses, and says so itself.
			const goesOn = status === "executing" && agents.some(({ state }) => state !== "waiting");
			for (const { number, activity } of goesOn ? needy : []) {
				const text = `Step ${number} of run ${shortId(watched.run.sessionId)} waits: ${activity}`;
				await this.#session.tell(ctx, `${text}\nThe other steps go on. /plan:agents answers it.`, "warning");
			}
		}
		clearTimeout(this.#tick);
		if (this.#session.closed || !executing.length) return;

		this.#draw(ctx);
		if (executing.some(({ check, agents }) => check || agents.length))
			this.#tick = setTimeout(() => this.#showWork(ctx, service).catch(() => {}), CLOCK_MS).unref();
	}

	async #update(ctx: ExtensionContext, service: Service, update: RunUpdate): Promise<void> {
		const watched = this.#watched.get(update.sessionId);
		if (!watched) return;
		if (update.type === "progress") {
			const stage = (words = ""): string => words.replace(/^[\d/ ]+/, "").split(/\W/)[0] ?? "";
			const last = watched.trail.at(-1);
			if (stage(last) === stage(update.detail) || /^(starting|gathering|running)/.test(last ?? "")) watched.trail.pop();
			watched.trail.push(update.detail);
		}
		if (update.type === "phase") watched.run = await getRun(service, update.sessionId);
		if (!isFollowed(watched.run)) {
			watched.unfollow();
			this.#watched.delete(update.sessionId);
		}
		this.#draw(ctx);
		if (update.type === "phase") await this.#announce(ctx, watched.run);
		await this.#showWork(ctx, service);
	}

	async #announce(ctx: ExtensionContext, run: Run): Promise<void> {
		const { sessionId, status, error, waiting, way, doubts } = run;
		const id = shortId(sessionId);
		const tell = (text: string, level?: "warning" | "error") => this.#session.tell(ctx, text, level);
		if (status === "awaiting_approval") await tell(`The plan of run ${id} is ready.`);
		if (status === "done" && way) {
			const lines = [
				`Run ${id} is done. ${headlineOf(run)}`,
				...describeResult(run),
				`/plan:handoff ${id} shows its work${run.actions.includes("merge") ? ", and merges it" : ""}.`,
			];
			await tell(lines.join("\n"), doubts.length ? "warning" : undefined);
		}
		if (waiting) {
			announced.add(sessionId);
			const ways = {
				approval: `/plan:review ${run.planFile} shows what has changed, and has it go on.`,
				"chosen-done": `/plan:handoff ${id} shows and merges their work, and /uview ${id} does the rest.`,
			};
			const way = waiting.kind === "approval" || waiting.kind === "chosen-done" ? ways[waiting.kind] : undefined;
			const level = waiting.kind === "chosen-done" ? undefined : "warning";
			await tell(`Run ${id} is paused: ${waiting.message}\n${way ?? `/uview ${id} has the ways on.`}`, level);
		}
		if (status === "failed") await tell(`Run ${id} failed: ${error}\n/uview ${id} can resume it.`, "error");
		if (status === "interrupted") await tell(`Run ${id} was interrupted. /uview ${id} can resume it.`, "error");
	}

	#draw(ctx: ExtensionContext): void {
		const all = [...this.#watched.values()];
		const working = all.filter(({ run }) => isWorking(run.status));
		const having = (status: string): number => all.filter(({ run }) => run.status === status).length;
		const counts = {
			active: working.length,
			"to review": having("awaiting_approval"),
			"waiting for you":
				having("needs_input") + working.filter(({ agents }) => agents.some(({ state }) => state === "waiting")).length,
			interrupted: having("interrupted"),
		};
		const status = Object.entries(counts).flatMap(([name, n]) => (n > 0 ? `${n} ${name}` : []));
		this.#session.setStatus(ctx, KEY, status.length > 0 ? `ultraplan: ${status.join(", ")}` : undefined);
		const lines = working.slice(0, MAX_WIDGET_RUNS).flatMap(widgetLines);
		ctx.ui.setWidget(KEY, lines.length > 0 ? lines : undefined);
	}
}
