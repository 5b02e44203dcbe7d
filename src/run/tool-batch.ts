// The tools that one reply calls, from before the first that may change a file until after the last. It logs what they
// have changed.

import type { Stray } from "../checkout/outcomes.ts";
import { targetsOf } from "../checkout/snapshots/targets.ts";
import { Tracker } from "../checkout/snapshots/tracker.ts";
import { realPath, resolvePath } from "../workspace/paths.ts";
import { findDrift } from "./drift.ts";
import type { Engine } from "./engine.ts";
import { planOf, stepOf } from "./execution.ts";
import { stepAtHand } from "./readiness.ts";
import type { Reply } from "./replies.ts";

export class ToolBatch {
	readonly tracker: Tracker;
	readonly #engine: Engine;
	/** Set while the tools run. */
	#findStray?: () => Promise<Stray | undefined>;

	constructor(engine: Engine) {
		const { workspace, recorder } = engine.checkout;
		this.#engine = engine;
		this.tracker = new Tracker(workspace, recorder, () => engine.planSync.file);
	}

	get isOpen(): boolean {
		return this.#findStray !== undefined;
	}

	/** Where a file tool that is given this path writes. */
	resolve(file: string): string {
		const { checkout } = this.#engine;
		return realPath(checkout.locate(resolvePath(checkout.workspace.root, file)));
	}

	async open(calls: Reply["calls"]): Promise<void> {
		const { checkout, lease } = this.#engine;
		const commands = calls.flatMap(({ command }) => command ?? []);
		const files = calls.flatMap(({ path }) => (path ? this.#tryToResolve(path) : []));
		const named = commands.flatMap((command) => targetsOf(command, checkout.workspace.root));
		const targets = named
			.filter(({ by }) => by !== "git add")
			.flatMap(({ file }) => [checkout.locate(file), ...this.#tryToResolve(file)]);

		const { execution } = this.#engine;
		const mentions = [...commands, ...(stepOf(execution, stepAtHand(execution))?.files.map(({ path }) => path) ?? [])];

		const [before, endWatch] = await Promise.all([
			this.tracker.start({ files, targets, mentions }, execution.checkout),
			checkout.watch("tools"),
		]);
		await lease.report({ type: "tools-started", before });
		const endCommands = commands.length ? await this.#engine.traffic.beginCommands() : undefined;
		this.#findStray = () => endWatch(commands).finally(endCommands);
	}

	/** A file tool gives the path that it has written. */
	noteEnded(written?: string): void {
		if (this.isOpen) this.tracker.noteEnded(written && this.resolve(written));
	}

	async close(): Promise<void> {
		const findStray = this.#findStray;
		if (!findStray) return;
		this.#findStray = undefined;

		// First, so that a plan which the agent moved or edited is back in its place, and is not taken for its work.
		const { planSync, lease } = this.#engine;
		await planSync.sync();
		const [{ changes, names }, stray] = await Promise.all([this.tracker.stop(), findStray()]);
		if (stray) await lease.report({ type: "strayed", stray });
		if (!names.length && !changes.length) return lease.report({ type: "tools-ended" });

		const { execution } = this.#engine;
		const unnamed = findDrift(planOf(execution), names);
		const known = new Set(execution.drift);
		const drift = unnamed.filter((name) => !known.has(name));
		await lease.report({ type: "changed", changes, drift, isOnPlan: unnamed.length < names.length });
	}

	/** A model may give a path that leads nowhere, such as one below a file. Its tool then tells it so. */
	#tryToResolve(file: string): string[] {
		try {
			return [this.resolve(file)];
		} catch {
			return [];
		}
	}
}
