// Puts each of Pi's tool calls to the guard's rules.
import { existsSync } from "node:fs";
import type {
	ExtensionContext,
	ToolCallEvent,
	ToolResultEvent,
	ToolResultEventResult,
} from "@earendil-works/pi-coding-agent";
import { withoutPaidModels } from "../../guard/codemode.ts";
import { eraseInitialToken, reachesProcesses } from "../../guard/environments.ts";
import { askingRefusal, processRefusal, toolRefusal, writeRefusal } from "../../guard/messages.ts";
import { writeObjection } from "../../guard/plan-files.ts";
import { mayPlanWith } from "../../guard/tools.ts";
import { resolvePath } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { textOf } from "../reply.ts";
import type { Session } from "../session.ts";
import { ShellGuard } from "./shell.ts";

/** When such a path names nothing, Pi's tools try other spellings of it, which may lead elsewhere. */
const HAS_OTHER_SPELLINGS = /[^ -~]|'| [AP]M\./i;

export class Guard {
	readonly shell: ShellGuard;
	readonly #session: Session;

	constructor(session: Session) {
		this.#session = session;
		this.shell = new ShellGuard(session);
		eraseInitialToken();
	}

	/** Why the call may not run. A call that may run can have its input rewritten. */
	async refusal(event: ToolCallEvent, ctx: ExtensionContext): Promise<string | undefined> {
		const name = event.toolName;
		const input: Record<string, unknown> = event.input;
		const workspace = await this.#session.workspace(ctx);
		const tool = this.#session.pi.getAllTools().find((each) => each.name === name) ?? { name };
		if (!mayPlanWith(tool, workspace.settings)) return toolRefusal(name);
		if (name === "bash") return this.shell.refusal(event.toolCallId, input, ctx);
		if (name === "edit" || name === "write") return this.#writeRefusal(name, input, workspace, ctx.cwd);
		if (name === "codemode" && typeof input.code === "string") input.code = withoutPaidModels(input.code);
		if (name !== "read" && name !== "grep") return undefined;
		const given = String(input.path ?? ".");
		return reachesProcesses(resolvePath(ctx.cwd, given.replace(/^@/, ""))) ? processRefusal(name, given) : undefined;
	}

	/** Adds to a command's output what the sandbox stopped or threw away, or where the copies of removed plans are. */
	async annotate(event: ToolResultEvent): Promise<ToolResultEventResult | undefined> {
		const { toolCallId, content, isError, structuredContent } = event;
		const text = await this.shell.takeNote(toolCallId)?.(textOf(content), isError);
		if (!text) return undefined;

		// A script that ran the command is given only this.
		const forScript = structuredContent as { output: string } | undefined;
		return {
			content: [...content, { type: "text", text: `\n${text}` }],
			structuredContent: forScript && { ...forScript, output: `${forScript.output}\n${text}` },
		};
	}

	#writeRefusal(name: string, input: Record<string, unknown>, workspace: Workspace, cwd: string): string | undefined {
		const { mode, plan } = this.#session.state;
		if (mode.kind === "asking") return askingRefusal(name);
		if (typeof input.path !== "string") throw new Error("it names no path");
		// Some versions of Pi drop a leading @ and some keep it, so the tool is given the path that was judged.
		const given = input.path.replace(/^@+/, "");
		input.path = given;
		const file = resolvePath(cwd, given);
		const mayStray = name === "edit" && HAS_OTHER_SPELLINGS.test(file + given) && !existsSync(file);
		const objection = writeObjection(workspace, file, plan) ?? (mayStray ? "does not exist" : undefined);
		return objection && writeRefusal(name, given, objection, workspace);
	}
}
