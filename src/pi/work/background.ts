// Hands an approved plan to unattended agents, and leaves this session free for the user.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type ExecuteOptions, executePlan } from "../../service/execute.ts";
import { shortId } from "../../service/runs.ts";
import { serviceOf, sessionModel } from "../service.ts";
import type { Session } from "../session.ts";
import { Monitor } from "../ultraplan/monitor.ts";
import { Hold } from "./hold.ts";

export async function runInBackground(
	session: Session,
	ctx: ExtensionContext,
	file: string,
	options: Pick<ExecuteOptions, "steps" | "jobs"> = {},
): Promise<void> {
	const service = await serviceOf(session, ctx);
	await session.use(Hold).release("paused");
	// First, since that ends the planning model, and the agents get the one that this session would execute with.
	await session.update(ctx, { mode: { kind: "normal" }, focus: undefined });

	const run = await executePlan(service, file, { ...options, ...sessionModel(ctx) });
	session.use(Monitor).watch(ctx, service, run);
	const id = shortId(run.sessionId);
	await session.tell(ctx, `Run ${id} goes on in its worktree, and your checkout stays yours. /plan:agents shows it.`);
}
