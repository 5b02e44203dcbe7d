// Which plan a session, or a command in it, is about.
import path from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readPlan } from "../plan/file.ts";
import { findMovedPlan, listPlans, locatePlan, planName, planTitle, requirePlan } from "../plan/folder.ts";
import { type Plan, progress, type Step } from "../plan/parse.ts";
import { describeProgress, type PlanProgress, planProgress } from "../service/plans.ts";
import type { Service } from "../service/service.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { displayPath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { pick } from "./screens/pick.ts";
import { serviceOf } from "./service.ts";
import type { Session } from "./session.ts";
import { withPlan } from "./state.ts";

export interface CurrentPlan {
	service: Service;
	workspace: Workspace;
	file: string;
	/** The file as users and models see it. */
	name: string;
	plan: Plan;
	focus?: Step;
}

/** The session's plan as its file is now; undefined if it has none, or the file is gone. */
export async function currentPlan(session: Session, ctx: ExtensionContext): Promise<CurrentPlan | undefined> {
	const workspace = await session.workspace(ctx);
	const { plan: name, focus } = session.state;
	if (!name) return undefined;
	// Another session, or another branch of this one, may have archived the plan, and the user may have moved it.
	const last = path.resolve(workspace.root, name);
	const file = locatePlan(workspace, last) ?? findMovedPlan(workspace, last) ?? locatePlan(workspace, planName(name));
	if (!file) return undefined;
	const plan = readPlan(workspace, file);
	return {
		service: await serviceOf(session, ctx),
		workspace,
		file,
		name: displayPath(workspace.root, file),
		plan,
		focus: focus ? plan.steps.find(({ id }) => id === focus) : undefined,
	};
}

export type Followed = CurrentPlan & PlanProgress;

/** The same, with what its run knows. */
export async function followedPlan(session: Session, ctx: ExtensionContext): Promise<Followed | undefined> {
	const current = await currentPlan(session, ctx);
	return current && { ...current, ...(await planProgress(current.service, current.file, current.plan)) };
}

export async function adoptPlan(session: Session, ctx: ExtensionContext, file: string): Promise<void> {
	const name = displayPath((await session.workspace(ctx)).root, file);
	if (name !== session.state.plan) await session.update(ctx, withPlan(session.state, name));
}

export function progressText(plan: Plan): string {
	return describeProgress(progress(plan));
}

/** The project's plans that have steps and are not archived. */
export function activePlans(workspace: Workspace): { file: string; name: string; plan: Plan }[] {
	return listPlans(workspace).flatMap(({ file, name, plan, archived }) =>
		!archived && plan?.steps.length ? [{ file, name, plan }] : [],
	);
}

/**
 * The plan that a command is about, which becomes the session's: the one `given`, else the session's, else the
 * project's only one, else the user's pick. Undefined if the user declines to pick.
 */
export async function choosePlan(
	session: Session,
	ctx: ExtensionContext,
	given = "",
): Promise<CurrentPlan | undefined> {
	const workspace = await session.workspace(ctx);
	let file = given ? requirePlan(workspace, given) : (await currentPlan(session, ctx))?.file;
	if (!file) {
		const plans = activePlans(workspace);
		if (!plans.length) throw new GroundworkError("not-found", "There is no plan yet. Start one with /plan <request>.");
		const labels = plans.map((each) => `${planTitle(each.plan, each.file)} (${each.name}, ${progressText(each.plan)})`);
		file = plans[plans.length === 1 ? 0 : ((await pick(ctx, { title: "Which plan?", options: labels })) ?? -1)]?.file;
		if (!file) return undefined;
	}
	await adoptPlan(session, ctx, file);
	return currentPlan(session, ctx);
}
