// Declares the project's tools and hooks. Their work is imported when it is first needed.

import { existsSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import type { ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { load } from "../../workspace/load.ts";
import { toolsEverAdded } from "../reply.ts";
import type { Session } from "../session.ts";
import { hiddenDeclarations, isReadOnly } from "../state.ts";
import type { Compaction } from "./compaction.ts";
import type { Gate } from "./gate.ts";
import type { References } from "./references.ts";

const PENDING_ENTRY = "groundwork-pending";
const CHANGES_FILES = new Set(["edit", "write", "bash", "powershell"]);

/** Models get the shape of arguments wrong, so every string among them counts. */
function readOnlyTool(
	name: string,
	description: string,
	properties: object,
	answer: (given: string[], ctx: ExtensionContext) => Promise<string>,
): ToolDefinition {
	return {
		name,
		label: name,
		description,
		parameters: { type: "object", properties },
		annotations: { readOnlyHint: true },
		async execute(_id, input, _signal, _onUpdate, ctx) {
			const given = Object.values(input as object)
				.flat()
				.filter((value) => typeof value === "string" && value.trim());
			return { content: [{ type: "text", text: await answer(given, ctx) }], details: undefined };
		},
	};
}

/** A conversation under way keeps the tools that it began with, since a change would miss the prompt cache. */
function offersMemory(ctx: ExtensionContext): boolean {
	const declared = toolsEverAdded(ctx);
	if (declared.includes("graph_impact")) return declared.includes("project_load");
	const docs = path.join(ctx.cwd, "docs");
	const names = existsSync(docs) && statSync(docs).isDirectory() ? readdirSync(docs) : [];
	return names.some((name) => /\.(mdx?|rst)$|^(spec|arch)$/i.test(name));
}

function registerGate(session: Session): void {
	const { pi } = session;
	let used: Gate | undefined;
	const gate = async (): Promise<Gate> => {
		const { Gate } = await load(() => import("./gate.ts"));
		used ??= new Gate(session, PENDING_ENTRY);
		return used;
	};
	const files = { type: "array", items: { type: "string" } };
	pi.registerTool({
		...readOnlyTool("graph_impact", "Find code, tests and docs affected by files", { files }, async (given, ctx) =>
			(await gate()).report(ctx, given),
		),
		prepareLoadout: ({ declared }) => ({ hiddenDeclarations: hiddenDeclarations(session.state, declared) }),
	});
	pi.registerCommand("impact-check", {
		description: "Show what the uncommitted changes affect",
		handler: (_args, ctx) => session.attempt(ctx, async () => (await gate()).check(ctx)),
	});
	const restore = async (_event: unknown, ctx: ExtensionContext): Promise<void> => {
		const entry = ctx.sessionManager
			.getBranch()
			.findLast((each) => each.type === "custom" && each.customType === PENDING_ENTRY);
		if (entry || used) await (await gate()).restore(ctx, entry?.type === "custom" ? entry.data : undefined);
	};
	pi.on("session_start", restore);
	pi.on("session_tree", restore);
	pi.on("tool_call", async (event, ctx) => {
		if (isReadOnly(session.state) || !CHANGES_FILES.has(event.toolName)) return undefined;
		return (await gate()).before(event, ctx);
	});
	pi.on("tool_result", (event, ctx) => used?.after(event, ctx));
	pi.on("turn_end", () => used?.endTurn());
}

function registerPlanningContext(session: Session): void {
	const { pi } = session;
	let compaction: Compaction | undefined;
	let references: References | undefined;
	pi.on("input", async (event, ctx) => {
		if (!isReadOnly(session.state)) return undefined;
		compaction = session.use((await load(() => import("./compaction.ts"))).Compaction);
		references = session.use((await load(() => import("./references.ts"))).References);
		return (await compaction.holds(event, ctx)) ? { action: "handled" } : references.read(event, ctx);
	});
	pi.on("before_agent_start", (event) => references?.take(event));
	pi.on("before_agent_start", async (event, ctx) => {
		if (session.state.mode.kind !== "planning" || event.messageType !== "user") return undefined;
		return (await load(() => import("./places.ts"))).placesFor(session, event.prompt, ctx);
	});
	pi.on("agent_settled", (event, ctx) => compaction?.release(event, ctx));
}

export function registerProject(session: Session): void {
	registerGate(session);
	registerPlanningContext(session);
	session.pi.on("session_start", (_event, ctx) => {
		if (!offersMemory(ctx)) return;
		const description = "Map this project's docs and plans, with excerpts on a focus";
		session.pi.registerTool(
			readOnlyTool("project_load", description, { focus: { type: "string" } }, async (given, now) =>
				(await load(() => import("./memory.ts"))).answerProjectLoad(await session.workspace(now), now, given.join(" ")),
			),
		);
	});
}
