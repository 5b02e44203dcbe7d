// The board's view of Pi: always the session that is current, and never the dead one between two steps of a run.
import { existsSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { PiSession } from "../../service/pi-session.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { realPath } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { sessionModel } from "../service.ts";
import type { Current, Kept } from "./kept.ts";

const SWITCH_MS = 10_000;
const LOOK_MS = 20;

export function currentSession(kept: Kept, workspace: Workspace): PiSession {
	function live(): Current | undefined {
		const { current } = kept;
		return current && !current.session.closed && realPath(current.ctx.cwd) === workspace.root ? current : undefined;
	}

	/** What the current session does with a decision. If it is being replaced, the next one is waited for. */
	async function decisions() {
		const deadline = Date.now() + SWITCH_MS;
		while (kept.current?.session.closed && Date.now() < deadline) await sleep(LOOK_MS);

		const current = live();
		if (current) return new (await current.decisions()).Decisions(current.session, current.ctx);
		throw new GroundworkError("conflict", "Pi has moved to another project. Run /plan:board there.");
	}

	return {
		status() {
			const { session } = kept.current ?? {};
			const isOurs = live() !== undefined || session?.closed;
			const file = isOurs && session?.state.plan && path.resolve(workspace.root, session.state.plan);
			return { file: file && existsSync(file) ? file : undefined, isIdle: live()?.ctx.isIdle() ?? false };
		},
		async model() {
			const current = live();
			return current ? sessionModel(current.ctx) : {};
		},
		execute: async (file, decide) => (await decisions()).execute(file, decide),
		run: async (file, decide, watch) => (await decisions()).run(file, decide, watch),
		refine: async (file, feedback) => (await decisions()).refine(file, feedback),
		answer: async (file, decide) => (await decisions()).answer(file, decide),
		reject: async (file, decide, note) => (await decisions()).reject(file, decide, note),
	};
}
