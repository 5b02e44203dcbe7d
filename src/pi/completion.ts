import { globSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { planName, planPaths } from "../plan/folder.ts";
import { displayPath } from "../workspace/paths.ts";
import { oneLine } from "../workspace/text.ts";
import { currentPlan } from "./current-plan.ts";
import type { Session } from "./session.ts";
import { BACKGROUND, WATCH_LEVELS } from "./work/run.ts";

async function plans(session: Session, ctx: ExtensionContext, prefix: string): Promise<AutocompleteItem[]> {
	// A request is prose, and Enter must send it as it is.
	if (!prefix || /[\s*?[{]/.test(prefix)) return [];
	const workspace = await session.workspace(ctx);
	const known = planPaths(workspace).map(({ file }) => displayPath(workspace.root, file));
	const others = /[./]/.test(prefix) ? globSync([`${prefix}*.md`, `${prefix}*/*.md`], { cwd: workspace.root }) : [];
	const matches = known.filter((name) => name.startsWith(prefix) || planName(name).startsWith(prefix));
	return [...new Set([...matches, ...others])].map((name) => ({ value: oneLine(name), label: oneLine(name) }));
}

async function steps(session: Session, ctx: ExtensionContext, prefix: string): Promise<AutocompleteItem[]> {
	const all = (await currentPlan(session, ctx))?.plan.steps ?? [];
	const items = all.map(({ number, title }) => ({ value: String(number), label: `${number}. ${oneLine(title)}` }));
	if (session.state.focus) items.push({ value: "off", label: "off: drop the pin" });
	return items.filter(({ label }) => label.toLowerCase().includes(prefix.toLowerCase()));
}

async function watch(_session: Session, _ctx: ExtensionContext, prefix: string): Promise<AutocompleteItem[]> {
	const ways = { ...WATCH_LEVELS, [BACKGROUND]: "Unattended agents, side by side, while you go on working" };
	const items = Object.entries(ways).map(([value, description]) => ({ value, label: value, description }));
	return items.filter(({ value }) => prefix && value.startsWith(prefix));
}

const SOURCES = { plans, steps, watch };

export async function complete(
	session: Session,
	ctx: ExtensionContext,
	source: keyof typeof SOURCES,
	prefix: string,
): Promise<AutocompleteItem[] | null> {
	const items = await SOURCES[source](session, ctx, prefix).catch(() => []);
	return items.length && !items.some(({ value }) => value === prefix) ? items.slice(0, 50) : null;
}
