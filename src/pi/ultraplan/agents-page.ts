// `/plan:agents`: the steps of a background run as they go, and what the user does to one agent.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Run, StepProgress } from "../../run/run.ts";
import { steerAgent, stopAgent } from "../../service/agents.ts";
import { describeTranscripts, transcriptsOf } from "../../service/conversations.ts";
import { describePlace } from "../../service/order-report.ts";
import { describeProof, viewRun } from "../../service/plans.ts";
import { CLOCK_MS, describeAgent, describeCost, describeStatus } from "../../service/report.ts";
import { isUnfinished, listRuns, openRun, shortId } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { answerRun, retryRun } from "../../service/steps.ts";
import { describeError, GroundworkError } from "../../workspace/errors.ts";
import { clip } from "../../workspace/text.ts";
import { GAP, joinBlocks, STATE_LOOK, stepLabel, textBlock } from "../screens/blocks.ts";
import type { Action, Block, Page, PageOptions, Position } from "../screens/page.ts";
import { plainText, showPage } from "../screens/show-page.ts";
import { serviceOf } from "../service.ts";
import type { Session } from "../session.ts";
import { Monitor } from "./monitor.ts";

type PageAction = "look" | "tell" | "stop" | "retry" | "close" | "handoff";

const SHOWN_MESSAGES = 40;
const MAX_MESSAGE = 1500;

function stepBlock(run: Run, step: StepProgress): Block {
	const agent = run.agents.find(({ number }) => number === step.number);
	if (!agent) {
		const { icon, color } = STATE_LOOK[step.state];
		const lead = `${icon} ${String(step.number).padStart(2)}. `;
		const text = `${step.title} · ${describeProof(step) || describePlace(run, step)}`;
		return { ...textBlock(text, step.state === "open" ? "muted" : color, lead), row: stepLabel(step) };
	}

	const isWaiting = agent.state === "waiting";
	const shown = isWaiting ? { ...agent, activity: "needs you" } : agent;
	const line: Block = {
		text: describeAgent(shown),
		render: (width, theme) =>
			textBlock(describeAgent(shown, width), isWaiting ? "warning" : "accent").render(width, theme),
	};
	return joinBlocks([line, ...(isWaiting ? [textBlock(agent.activity, "warning", "      ")] : [])], stepLabel(step));
}

/** Every step that the run is to do has a row, so that none moves under the cursor when an agent ends. */
const rowsOf = ({ steps }: Run): StepProgress[] => steps.filter(({ isLeftOut }) => !isLeftOut);

function agentsPage(run: Run, failure: string): Page<PageAction> {
	const offers = (...names: string[]): boolean =>
		run.agents.some(({ actions }) => actions.some((name) => names.includes(name)));
	const actions: (Action<PageAction> | false)[] = [
		{ id: "look", key: "l", label: "Look", long: "Look into an agent", bar: true, onRow: true },
		offers("steer", "answer") && { id: "tell", key: "t", label: "Steer or answer", bar: true, onRow: true },
		offers("retry") && { id: "retry", key: "r", label: "Retry", long: "Have an agent go on", bar: true, onRow: true },
		offers("stop") && { id: "stop", key: "s", label: "Stop it", long: "Stop an agent", bar: true, onRow: true },
		run.status === "done" && { id: "handoff", key: "h", label: "Hand-off", bar: true },
		{ id: "close", key: "q", label: "Close", bar: true },
	];
	return {
		title: `Agents of run ${shortId(run.sessionId)}: ${run.prompt}`,
		facts: [run.waiting ? `paused: ${clip(run.waiting.message, 100)}` : describeStatus(run), describeCost(run.cost)],
		blocks: [
			...(failure ? [textBlock(failure, "error"), GAP] : []),
			...rowsOf(run).map((step) => stepBlock(run, step)),
		],
		actions: actions.flatMap((action) => action || []),
	};
}

function everyTick(look: () => Promise<unknown>): PageOptions["subscribe"] {
	return (refresh) => {
		const timer = setInterval(() => look().then(refresh, () => {}), CLOCK_MS);
		return () => clearInterval(timer);
	};
}

/** The end of an agent's conversation, which it follows for as long as the user does not scroll up. */
async function lookInto(
	ctx: ExtensionContext,
	service: Service,
	run: Run,
	step: StepProgress,
	signal: AbortSignal,
): Promise<boolean> {
	const read = async (): Promise<string> => {
		const transcripts = await transcriptsOf(service, run.sessionId, step.number).catch(() => []);
		const latest = transcripts.map((transcript) => ({
			...transcript,
			messages: transcript.messages
				.slice(-SHOWN_MESSAGES)
				.map(({ role, text }) => ({ role, text: text.length > MAX_MESSAGE ? `${text.slice(0, MAX_MESSAGE)}…` : text })),
		}));
		return describeTranscripts(latest) || "Its agent has said nothing yet.";
	};
	let text = await read();
	const mayTell = run.agents.some(({ number }) => number === step.number);
	const actions: Action<"close" | "tell">[] = [
		{ id: "close", key: "q", label: "Back", bar: true },
		...(mayTell ? [{ id: "tell", key: "t", label: "Steer or answer", bar: true } as const] : []),
	];
	const subscribe = everyTick(async () => {
		text = await read();
	});
	const page = () => ({ title: `Step ${stepLabel(step)}`, blocks: [textBlock(text)], actions });
	return (
		(await showPage(ctx, page, { signal, subscribe, position: { awake: true, followsEnd: true } }))?.action === "tell"
	);
}

class AgentsScreen {
	readonly #session: Session;
	/** By step. Words that could not be sent, as when the step ended meanwhile, are there the next time. */
	readonly #unsent = new Map<string | null, string>();

	constructor(session: Session) {
		this.#session = session;
	}

	async open(ctx: ExtensionContext, service: Service, id: string): Promise<void> {
		const log = await openRun(service, id);
		const signal = this.#session.takeScreen();
		let run = viewRun(service, log);
		const look = async (): Promise<void> => {
			await log.refresh();
			run = viewRun(service, log);
		};
		if (!ctx.hasUI) return this.#session.tell(ctx, plainText(agentsPage(run, "")));

		const first = run.agents.find(({ state }) => state === "waiting") ?? run.agents[0];
		const position: Position = {
			row: Math.max(
				rowsOf(run).findIndex(({ number }) => number === first?.number),
				0,
			),
		};
		for (let failure = ""; ; await look()) {
			const choice = await showPage(ctx, () => agentsPage(run, failure), {
				signal,
				position,
				subscribe: everyTick(look),
			});
			const step = rowsOf(run)[choice?.row ?? 0];
			if (choice?.action === "handoff") this.#session.dispatch(`/plan:handoff ${log.id}`);
			if (!choice || !step || choice.action === "close" || choice.action === "handoff") return;

			failure = "";
			await this.#act(ctx, service, run, step, choice.action, signal).then(
				(changed) => changed && this.#session.use(Monitor).watch(ctx, service, changed),
				(error: unknown) => {
					const unsent = this.#unsent.get(step.id);
					failure = describeError(error) + (unsent ? `\nNot sent: ${unsent}` : "");
				},
			);
		}
	}

	async #act(
		ctx: ExtensionContext,
		service: Service,
		run: Run,
		step: StepProgress,
		action: PageAction,
		signal: AbortSignal,
	): Promise<Run | undefined> {
		const { sessionId: id } = run;
		if (action === "stop") return stopAgent(service, id, step.number);
		if (action === "retry") return retryRun(service, id, step.number);
		if (action === "look" && !(await lookInto(ctx, service, run, step, signal))) return undefined;

		const agent = run.agents.find(({ number }) => number === step.number);
		if (!agent) throw new GroundworkError("conflict", `No agent is at work on step ${step.number}.`);
		const isAnswer = agent.state === "waiting";
		const title = isAnswer
			? `Answer step ${step.number}: ${agent.activity}`
			: `Tell the agent of step ${stepLabel(step)}`;
		const text = (await ctx.ui.editor(title, this.#unsent.get(step.id)))?.trim();
		if (!text) return undefined;

		this.#unsent.set(step.id, text);
		const sent = await (isAnswer
			? answerRun(service, id, text, step.number)
			: steerAgent(service, id, step.number, text));
		this.#unsent.delete(step.id);
		return sent;
	}
}

/** Without an id, the newest background execution that is not finished, or else the newest. */
export async function agentsCommand(session: Session, ctx: ExtensionContext, given: string): Promise<void> {
	const service = await serviceOf(session, ctx);
	const runs = (await listRuns(service)).runs.filter(({ way }) => way === "unattended");
	const id = given || (runs.find(isUnfinished) ?? runs[0])?.sessionId;
	if (!id) throw new GroundworkError("not-found", "No plan runs in the background. /plan:run background starts one.");
	await session.use(AgentsScreen).open(ctx, service, id);
}
