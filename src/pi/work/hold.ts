// This session's hold on the run of its plan. It is taken when the agent starts or the user says to execute, and is
// kept while the plan is being executed, so that what is decided on another screen reaches this one.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Report } from "../../run/events.ts";
import type { Way } from "../../run/execution-events.ts";
import { Attendance, type AttendOptions } from "../../service/attendance.ts";
import { serviceOf } from "../service.ts";
import type { Session } from "../session.ts";
import { type State, watchOf } from "../state.ts";
import { Status } from "../status.ts";
import { noteReport } from "./notes.ts";

/** What a session dispatches to go on with its run. Unlike the user's `/plan:run`, it cannot revive a stopped one. */
export const GO_ON = "--go-on";

/** Without a UI nothing executes: the agent answers the one prompt. */
export function wayOf(state: State, { hasUI }: Pick<ExtensionContext, "hasUI">): Way {
	const watch = watchOf(state);
	if (state.mode.kind !== "executing" || !hasUI) return { kind: "session", only: state.focus, manual: true };
	return watch ? { kind: "sessions", watch } : { kind: "session", only: state.focus };
}

export type Chosen = AttendOptions["steps"];

export class Hold {
	readonly #session: Session;
	attendance?: Attendance;
	#taking?: Promise<Attendance>;
	#unfollow?: () => void;
	/** Aborts the checks that run while the agent is idle, which Esc cannot reach. */
	#checks = new AbortController();

	constructor(session: Session) {
		this.#session = session;
	}

	get signal(): AbortSignal {
		return this.#checks.signal;
	}

	abortChecks(): void {
		this.#checks.abort();
		this.#checks = new AbortController();
	}

	/** The user says to execute the plan in this way, which starts its run or has it go on. */
	async start(ctx: ExtensionContext, file: string, way: Way, steps?: Chosen): Promise<Attendance> {
		await this.release("paused");
		return this.#begin(ctx, file, { way, isStart: true, steps });
	}

	/** Takes the run as it stands, unless it is held already. */
	async attend(ctx: ExtensionContext, file: string): Promise<Attendance> {
		if (this.attendance) return this.attendance;
		this.#taking ??= this.#begin(ctx, file, { way: wayOf(this.#session.state, ctx), isStart: false }).finally(() => {
			this.#taking = undefined;
		});
		return this.#taking;
	}

	/** Leaves the lease to the next session of this process, with no gap in which another could take it. */
	handOver(): Attendance | undefined {
		const { attendance } = this;
		this.#unfollow?.();
		this.attendance = undefined;
		return attendance;
	}

	async release(how: "paused" | "interrupted"): Promise<void> {
		this.abortChecks();
		await this.handOver()?.release(how);
	}

	async #begin(ctx: ExtensionContext, file: string, how: Omit<AttendOptions, "host">): Promise<Attendance> {
		const session = this.#session;
		const service = await serviceOf(session, ctx);
		const onReport = (report: Report): void => {
			if (!this.attendance) return;
			noteReport(session, ctx, report, this.attendance.engine.execution);
			session.use(Status).onReport(ctx, report);
		};
		const attendance = await Attendance.begin(service, file, { ...how, host: ctx, onReport });

		this.attendance = attendance;
		this.#unfollow = attendance.follow((news) => {
			if (!session.closed) void session.attempt(ctx, () => this.#hear(ctx, news)).catch(() => {});
		});
		return attendance;
	}

	/** Something was decided on another screen. */
	async #hear(ctx: ExtensionContext, news: "stopped" | "continued"): Promise<void> {
		const session = this.#session;
		if (session.state.mode.kind !== "executing") return;
		session.takeScreen();
		if (news === "continued") {
			// The plan may have been revised, and a new start has the agent briefed anew.
			await session.update(ctx, { mode: { ...session.state.mode, since: Date.now() } });
			return session.dispatch(`/plan:run ${GO_ON}`);
		}

		await session.update(ctx, { mode: { kind: "normal" } });
		await session.tell(ctx, STOPPED);
	}
}

export const STOPPED = "The loop has stopped. /plan:run goes on from the plan file.";
