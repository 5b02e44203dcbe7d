// The board's view of Pi: always the session that is current, and never the dead one between two steps of a run.
import { existsSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readJournal } from "../../execute/journal.ts";
import type { PiSession, SessionStatus } from "../../web/board.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { realPath } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { sessionModel } from "../ultraplan/host.ts";
import type { Current, Kept } from "./register.ts";

const SWITCH_MS = 10_000;
const LOOK_MS = 20;
const SETTLE_MS = 200;

export function currentSession(kept: Kept, workspace: Workspace): PiSession {
	const live = (): Current | undefined =>
		kept.current && !kept.current.session.closed && realPath(kept.current.ctx.cwd) === workspace.root
			? kept.current
			: undefined;

	function status(): SessionStatus {
		const { plan, mode } = kept.current?.session.state ?? {};
		const current = live();
		const file = plan && (current || kept.current?.session.closed) && path.resolve(workspace.root, plan);
		return {
			file: file && existsSync(file) ? file : undefined,
			executing: current !== undefined && mode?.kind === "executing",
			watched: mode?.kind === "executing" && mode.watch !== undefined && mode.watch !== "checks",
			idle: current?.ctx.isIdle() ?? false,
		};
	}

	/** The current session, once it has started and `isBetween` no longer holds. */
	async function arrive(isBetween = (): boolean => false) {
		const deadline = Date.now() + SWITCH_MS;
		while ((kept.current?.session.closed || isBetween()) && Date.now() < deadline) await sleep(LOOK_MS);
		const current = live();
		if (current) return new (await current.decisions()).Decisions(current);
		throw new GroundworkError("conflict", "Pi has moved to another project. Run /plan:board there.");
	}

	return {
		status,
		model: async () => {
			const current = live();
			return current ? sessionModel(current.ctx) : {};
		},
		execute: async (file, decide) => (await arrive()).execute(file, decide),
		run: async (file, decide, watch) => (await arrive()).run(file, decide, watch),
		refine: async (file, feedback) => (await arrive()).refine(file, feedback),
		answer: async (file, decide) => (await arrive()).answer(file, decide),
		reject: async (file, decide, note) => (await arrive()).reject(file, decide, note),
		async stop(file) {
			// A run that holds the plan while no session executes it is on its way to the next step's session.
			const isMoving = (): boolean =>
				readJournal(workspace, file).owner?.pid === process.pid && !status().executing && status().idle;
			const executes = (): boolean => status().executing && status().file === file;
			let decisions = await arrive(isMoving);
			if (!executes())
				throw new GroundworkError("conflict", "This plan is not being executed in the Pi that opened the board.");
			// A stop that falls just as a step ends misses the next step's session, which then needs its own.
			do {
				await decisions.stop();
				await sleep(SETTLE_MS);
				decisions = await arrive(isMoving);
			} while (executes());
		},
	};
}
