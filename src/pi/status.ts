// The footer and the widget, derived from the state and the plan file, and redrawn when either changes.
import { unwatchFile, watchFile } from "node:fs";
import type { ExtensionContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import { truncateToWidth } from "@earendil-works/pi-tui";
import { planTitle } from "../plan/folder.ts";
import type { Report } from "../run/events.ts";
import { describeProgress, describeProof } from "../service/plans.ts";
import { CLOCK_MS, describeRunning, lastLines } from "../service/report.ts";
import { formatProblem } from "../workspace/settings.ts";
import { oneLine } from "../workspace/text.ts";
import { type Followed, followedPlan } from "./current-plan.ts";
import { STATE_LOOK, stepLabel } from "./screens/blocks.ts";
import type { Session } from "./session.ts";
import { type State, watchOf } from "./state.ts";

const WINDOW = 6;
const POLL_MS = 200;
const OUTPUT_LINES = 4;
const CHECK_KEYS = "ctrl+alt+k or /plan:checks: rerun, edit or waive";
const REDRAWN_ON: Report["type"][] = [
	"agent-started",
	"progress",
	"checking",
	"tried",
	"checked",
	"verified",
	"waiting",
];

type Styled = [ThemeColor, string];

function footer(state: State, current: Followed | undefined): Styled[] {
	const { done = 0, total = 0 } = current?.progress ?? {};
	const pinned = current?.focus;
	const executing = watchOf(state) && pinned ? `Auto · Step ${pinned.number}/${total}` : `▶ plan ${done}/${total}`;
	const mode: Record<State["mode"]["kind"], Styled[]> = {
		normal: [],
		planning: [["warning", "⏸ plan"]],
		asking: [["warning", "? ask"]],
		executing: [["accent", executing]],
	};
	const badge: Styled[] = pinned ? [["muted", `Pinned: ${truncateToWidth(oneLine(pinned.title), 32, "…")}`]] : [];
	return [...mode[state.mode.kind], ...badge];
}

/** The check that is running, or else what the run waits for. */
function activityOf({ mode }: State, { run, steps }: Followed): Styled[] {
	const { check, waiting, progress } = run ?? {};
	if (check) {
		const output = lastLines(check.output, OUTPUT_LINES).map((line): Styled => ["dim", `  ${oneLine(line)}`]);
		return [["warning", describeRunning(check)], ...output, ["dim", CHECK_KEYS]];
	}
	if (mode.kind !== "executing") return [];
	if (waiting) return [["warning", oneLine(`Paused: ${waiting.message}`)]];
	return progress && steps.every(({ state }) => state === "done") ? [["muted", `${oneLine(progress)}…`]] : [];
}

/** The steps around the one that is next. */
function widget({ file, plan, focus, steps, progress }: Followed, activity: Styled[]): Styled[] {
	const next = steps[(focus?.number ?? 0) - 1] ?? steps.find(({ state }) => state === "open") ?? steps.at(-1);
	const from = Math.max(0, Math.min((next?.number ?? 0) - 3, steps.length - WINDOW));
	const left = steps.length - from - WINDOW;
	const lines = steps.slice(from, from + WINDOW).map((step): Styled => {
		const { icon, color } = STATE_LOOK[step.state];
		const label = describeProof(step);
		return [
			step.state === "open" && step !== next ? "muted" : color,
			`${icon} ${stepLabel(step)}${label ? ` (${label})` : ""}`,
		];
	});
	const hidden = [from && `${from} earlier`, left > 0 && `${left} more`].filter(Boolean).join(", ");
	return [
		["accent", oneLine(`${describeProgress(progress)} · ${planTitle(plan, file)}`)],
		...lines,
		...(hidden ? [["dim", `… ${hidden}; /todos lists all`] satisfies Styled] : []),
		...activity,
	];
}

export class Status {
	readonly #session: Session;
	readonly #listeners = new Set<() => void>();
	#watched?: { file: string; listener: () => void };
	/** Draws again while a check runs, for its clock and its output. */
	#tick?: NodeJS.Timeout;
	/** Counts the looks at the plan, so that an earlier one that ends later draws nothing. */
	#looks = 0;
	#drawn = "";
	#toldOfSettings = false;

	constructor(session: Session) {
		this.#session = session;
	}

	/** The run of this session has moved on. */
	onReport(ctx: ExtensionContext, report: Report): void {
		if (REDRAWN_ON.includes(report.type)) this.onChange(ctx).catch(() => {});
	}

	/** Calls `listener` whenever the plan or the state may have changed, until the returned function is called. */
	subscribe(listener: () => void): () => void {
		this.#listeners.add(listener);
		return () => this.#listeners.delete(listener);
	}

	async onChange(ctx: ExtensionContext): Promise<void> {
		const session = this.#session;
		const { problems } = await session.workspace(ctx);
		if (problems.length && !this.#toldOfSettings)
			await session.tell(ctx, problems.map(formatProblem).join("\n"), "warning");
		this.#toldOfSettings = true;
		// The footer must tell the mode even when the plan cannot be read.
		const look = ++this.#looks;
		const current = await followedPlan(session, ctx).catch(() => undefined);
		if (session.closed || !ctx.hasUI || look !== this.#looks) return;
		this.#watch(ctx, current?.file ?? (session.state.plan && this.#watched?.file));
		const paint = ([color, text]: Styled): string => (ctx.mode === "tui" ? ctx.ui.theme.fg(color, text) : text);
		const status = footer(session.state, current).map(paint).join(" · ");
		const isChecking = current?.run?.check !== undefined && current.run.way !== "unattended";
		const isLive = session.state.mode.kind !== "normal" || current?.focus || isChecking;
		const lines =
			isLive && current?.plan.steps.length ? widget(current, activityOf(session.state, current)).map(paint) : undefined;
		clearTimeout(this.#tick);
		if (isLive && current?.run?.check)
			this.#tick = setTimeout(() => this.onChange(ctx).catch(() => {}), CLOCK_MS).unref();
		for (const listener of this.#listeners) listener();
		if (this.#drawn === JSON.stringify([status, lines])) return;
		this.#drawn = JSON.stringify([status, lines]);
		session.setStatus(ctx, "groundwork", status || undefined);
		if (!lines || ctx.mode !== "tui") return ctx.ui.setWidget("groundwork", lines);
		ctx.ui.setWidget("groundwork", () => ({
			render: (width: number) => lines.map((line) => truncateToWidth(` ${line}`, width, "…")),
			invalidate: () => {},
		}));
	}

	close(): void {
		clearTimeout(this.#tick);
		if (this.#watched) unwatchFile(this.#watched.file, this.#watched.listener);
		this.#watched = undefined;
	}

	/** Polled, because editors replace a file rather than write to it. */
	#watch(ctx: ExtensionContext, file: string | undefined): void {
		if (file === this.#watched?.file) return;
		this.close();
		if (!file) return;
		this.#watched = { file, listener: () => void this.onChange(ctx).catch(() => {}) };
		watchFile(file, { interval: POLL_MS, persistent: false }, this.#watched.listener);
	}
}
